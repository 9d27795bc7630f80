package collector

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"syscall"
	"time"

	"commprof/collector/rundir"
	"commprof/collector/spool"
	"commprof/collector/symbols"
	"commprof/internal/profile"
	"commprof/internal/store"
)

// job carries one job's steps and ranks from the run directory to the spool.
type job struct {
	folder    rundir.Job
	cluster   string
	spool     *spool.Spool
	helper    symbols.Helper
	ranks     *Ranks
	announced map[string]bool
}

// advance spools what is new. It reports whether the job's folder is gone.
//
// Steps are read before ranks and spooled after them, so the server never
// learns that a step has ended before it has the step's ranks.
func (j *job) advance(ctx context.Context) (done bool, err error) {
	listed := time.Now().UTC()
	records, err := j.folder.Steps()
	if err != nil {
		return false, err
	}
	running := slices.ContainsFunc(records, func(record rundir.Record) bool { return !record.Ended })
	if len(records) > 0 {
		if more, err := j.spoolRanks(ctx, records, !running); err != nil || more && !running {
			return false, err
		}
	}
	// The latest go first, so that a batch step closes after all that ran within it.
	for _, record := range slices.Backward(records) {
		if err := j.spoolStep(ctx, record, listed); err != nil {
			return false, err
		}
	}
	if running {
		return false, nil
	}
	return j.folder.Remove()
}

func (j *job) asOwner(record rundir.Record) symbols.Helper {
	return j.helper.As(&syscall.Credential{Uid: j.folder.UID, Gid: record.GID, Groups: record.Groups})
}

func (j *job) spoolRanks(ctx context.Context, records []rundir.Record, final bool) (more bool, err error) {
	latest := records[len(records)-1]
	harvest, err := j.ranks.Harvest(latest.Node, final)
	if err != nil {
		return false, err
	}
	// A step that began during the harvest may have ranks in it that are still running.
	if final {
		if now, err := j.folder.Steps(); err != nil || len(now) != len(records) {
			return true, err
		}
	}
	gaps := slices.Concat(harvest.Gaps, j.asOwner(latest).Name(ctx, harvest.Worlds))
	if ctx.Err() != nil {
		return false, ctx.Err() // shutting down: the next start will name the sites
	}
	for _, world := range harvest.Worlds {
		part := &profile.Profile{Worlds: []*profile.World{world}}
		if err := j.put(part, latest.Node, world.Start, "world", world.Key); err != nil {
			return false, err
		}
	}
	if len(gaps) > 0 {
		if err := j.put(&profile.Profile{Gaps: gaps}, latest.Node, latest.Start, "gaps", gaps); err != nil {
			return false, err
		}
	}
	return harvest.More, harvest.Discard()
}

// spoolStep announces a running step, so that the server can read the mail address in time, or closes an ended one.
func (j *job) spoolStep(ctx context.Context, record rundir.Record, listed time.Time) error {
	if !record.Ended && j.announced[record.ID] {
		return nil
	}
	part := &profile.Profile{Steps: []profile.Step{record.Step}}
	if record.Ended {
		part.Steps[0].SeenEnded = listed
		part.Gaps = j.asOwner(record).Inspect(ctx, symbols.Command{Words: record.Command, Directory: record.Directory, Path: record.Path})
	}
	if err := j.put(part, record.Node, record.Start, "step", record.ID, record.Ended); err != nil {
		return err
	}
	if !record.Ended {
		j.announced[record.ID] = true
		return nil
	}
	delete(j.announced, record.ID)
	return record.Forget()
}

// put derives the part's id from what it is about, so that spooling it again after a crash does no harm.
func (j *job) put(part *profile.Profile, node string, at time.Time, subject ...any) error {
	data, err := part.Encode()
	if err != nil {
		return err
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %q %d %v", j.cluster, j.folder.ID, j.folder.UID, node, at.UnixNano(), subject))
	header := store.Part{
		ID: hex.EncodeToString(id[:16]), Cluster: j.cluster, JobID: j.folder.ID, UID: j.folder.UID, Node: node, At: at.Unix(),
	}
	return j.spool.Put(header, data)
}
