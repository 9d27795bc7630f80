// Package contain keeps one job's data from ending or holding up the server's work on all others.
package contain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"commprof/profile"
)

const longestAnalysis = 10 * time.Minute

// ErrPermanent is damaged data, a panic, a hang or repeated crashes. The same job would cause it again.
var ErrPermanent = errors.New("no retry will help")

// Run runs a computation so that neither a panic nor a hang ends the server's work, and shutdown need not wait for it.
func Run[Result any](ctx context.Context, compute func() (Result, error)) (Result, error) {
	var result, none Result
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%w: %v\n%s", ErrPermanent, cause, debug.Stack())
			}
			done <- err
		}()
		result, err = compute()
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	case <-time.After(longestAnalysis):
		return none, fmt.Errorf("%w: no result after %v", ErrPermanent, longestAnalysis)
	}
}

// Decode reads a profile or a part. Only a newer format is worth another try, after an upgrade.
func Decode(ctx context.Context, data []byte, reader func(io.ReaderAt) (*profile.Profile, error)) (*profile.Profile, error) {
	return Run(ctx, func() (*profile.Profile, error) {
		decoded, err := reader(bytes.NewReader(data))
		if err != nil && !errors.Is(err, profile.ErrNewer) {
			err = fmt.Errorf("%w: %w", ErrPermanent, err)
		}
		return decoded, err
	})
}
