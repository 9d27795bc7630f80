package contain

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestAPanicOrShutdownEndsOnlyTheComputation(t *testing.T) {
	_, err := Run(t.Context(), func() (int, error) { panic("out of range") })
	if !errors.Is(err, ErrPermanent) || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("a panic gave %v", err)
	}
	ctx, stop := context.WithCancel(t.Context())
	if _, err := Run(ctx, func() (int, error) { stop(); <-t.Context().Done(); return 0, nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("a shutdown gave %v", err)
	}
}
