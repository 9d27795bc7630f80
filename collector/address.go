package collector

import (
	"context"
	"time"

	"commprof/collector/rundir"
	"commprof/profile"
)

// lookUp is a question to the controller, which forgets a job's mail address sooner than a server may be back.
type lookUp struct {
	done    chan struct{}
	address string // once done; empty after any failure, as the server asks too
	sent    bool
}

// mailAddress asks once for each batch step, on the side. It returns nil while there is no answer.
func (j *job) mailAddress(ctx context.Context, record rundir.Record) *lookUp {
	const patience = 2 * time.Second
	if record.ID != "batch" || record.ByPolicy {
		return &lookUp{}
	}
	asked := j.lookUps[record.Start.UnixNano()]
	if asked == nil {
		asked = &lookUp{done: make(chan struct{})}
		j.lookUps[record.Start.UnixNano()] = asked
		go func() {
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			asked.address, _ = j.slurm.MailUser(ctx, profile.Job{ID: j.folder.ID, UID: j.folder.UID})
			close(asked.done)
		}()
	}
	select {
	case <-asked.done:
		return asked
	default:
		return nil
	}
}
