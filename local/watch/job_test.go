package watch

import (
	"errors"
	"testing"
	"time"

	"commprof/analysis/live"
	"commprof/server/api"
	"commprof/slurm"
)

func TestTopWaitsForWordOnlyWhileItMayCome(t *testing.T) {
	unknown := api.NoRunError{Cause: errors.New("no profile")}
	young := slurm.Queued{State: "RUNNING", UID: 5, Elapsed: 3 * time.Second}
	for name, test := range map[string]struct {
		view   *live.View
		err    error
		queued slurm.Queued
		waits  bool
	}{
		"just started":       {nil, unknown, young, true},
		"just requeued":      {&live.View{Phase: live.Ended}, nil, young, true},
		"not profiled":       {nil, unknown, slurm.Queued{State: "RUNNING", UID: 5, Elapsed: longestWithoutWord}, false},
		"someone else's":     {nil, unknown, slurm.Queued{State: "RUNNING", UID: 6}, false},
		"the server is down": {nil, errors.New("no answer"), young, false},
	} {
		view, err := (&watchedJob{id: "7", uid: 5}).reconcile(test.view, test.err, test.queued)
		if test.waits && (err != nil || view.Phase != live.NoWord) || !test.waits && !errors.Is(err, test.err) {
			t.Errorf("%s: %+v, %v", name, view, err)
		}
	}
}
