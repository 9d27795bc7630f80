package server

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"commprof/store"
)

const (
	// mostCrashes is how often a run's analysis may end with the server before the run is given up.
	// One crash proves little: the server may have been killed.
	mostCrashes     = 3
	longestAnalysis = 10 * time.Minute
	longestReplay   = 5 * time.Minute
)

// errPoison is damaged data, a panic, a hang or repeated crashes. The same job would cause it again.
var errPoison = errors.New("no retry will help")

// contained runs a computation so that neither a panic nor a hang ends the server's work, and shutdown need not wait for it.
func contained[Result any](ctx context.Context, compute func() (Result, error)) (Result, error) {
	type outcome struct {
		result Result
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() {
			if cause := recover(); cause != nil {
				o.err = fmt.Errorf("%w: %v\n%s", errPoison, cause, debug.Stack())
			}
			done <- o
		}()
		o.result, o.err = compute()
	}()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done():
		o.err = ctx.Err()
	case <-time.After(longestAnalysis):
		o.err = fmt.Errorf("%w: no result after %v", errPoison, longestAnalysis)
	}
	return o.result, o.err
}

// crashCounter finds the run that keeps ending the server in a way that cannot be caught, as by taking all memory.
// The database notes that work on a run has begun. A note that another process left is a crash.
type crashCounter struct {
	db      *store.Store
	suspect sync.RWMutex // a suspect is worked on alone, so that its next crash is blamed on no other
	earlier sync.Map     // by run id: the crashes before this process, while the database may hold a note of ours
}

// around gives work the number of crashes so far. They are forgiven once it is done.
func (c *crashCounter) around(ctx context.Context, run store.Run, work func(crashes int) (done bool, err error)) error {
	known, _ := c.earlier.LoadOrStore(run.ID, run.Begun)
	crashes, _ := known.(int)
	lock := c.suspect.RLocker()
	if crashes > 1 {
		lock = &c.suspect
	}
	lock.Lock()
	defer lock.Unlock()
	if err := c.db.SetBegun(ctx, run, crashes+1); err != nil {
		return err
	}
	done, failure := work(crashes)
	if done {
		crashes = 0
	}
	// A shutdown is no crash.
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if c.db.SetBegun(steady, run, crashes) == nil {
		c.earlier.Delete(run.ID)
	}
	return failure
}
