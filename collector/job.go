package collector

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"commprof/collector/rundir"
	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/internal/retry"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/store"
)

// job carries one job's steps and measurements from the run directory to the spool.
type job struct {
	*daemon
	log       *slog.Logger
	folder    rundir.Job
	sources   *Sources
	feed      feed
	allowance allowance
	began     time.Time
	readOnly  *readOnlyWatch
	announced map[string]time.Time // when each running step was last seen
	programs  map[string]bool      // whose ranks were seen
}

func (d *daemon) newJob(folder rundir.Job, log *slog.Logger) *job {
	sources := StartSources(source.Job{
		ID: folder.ID, UID: folder.UID, Folder: folder.Ranks(), Start: time.Now(), FolderLimit: d.folderLimit, TraceLimit: d.traceLimit,
		Shelf: d.shelf, Filter: d.filter.For(folder.UID), Unsampled: !d.samples,
	}, d.room)
	return &job{
		daemon: d, folder: folder, sources: sources, feed: feed{publisher: d.publisher, folder: folder}, allowance: d.eachJob,
		began: time.Now(), announced: map[string]time.Time{}, programs: map[string]bool{},
		log: log, readOnly: newReadOnlyWatch(folder, log),
	}
}

// run returns when the job's folder is gone, or the context has ended.
func (j *job) run(ctx context.Context) {
	defer j.sources.Close()
	defer j.leave(ctx)
	defer func() {
		if fault := recover(); fault != nil {
			j.log.Error("a fault in the collector; will start over on the job", "error", fmt.Sprint(fault), "stack", string(debug.Stack()))
			retry.Sleep(ctx, longestJitter)
		}
	}()
	watching, stop := context.WithCancel(ctx)
	defer stop()
	defer j.readOnly.note()
	go j.readOnly.run(watching)
	waits := newPauses()
	for {
		if j.sources.Due(time.Now()) {
			done, err := j.advance(ctx)
			if done {
				j.feed.rest(time.Now())
			}
			if done || ctx.Err() != nil {
				return
			}
			if wait := waits.after(err); err != nil {
				j.log.Error("cannot collect the job; will try again", "error", err)
				j.sources.due = time.Now().Add(wait)
			}
		}
		pause := j.sources.Sample(ctx)
		if j.live {
			pause = min(pause, time.Until(j.feed.advance(ctx, j.sources, time.Now())))
		}
		if !retry.Sleep(ctx, pause) {
			return
		}
	}
}

func (j *job) leave(ctx context.Context) {
	if err := j.sources.Leave(func(part source.Part) error { return j.put(context.WithoutCancel(ctx), part) }); err != nil {
		j.log.Error("cannot keep the job's samples", "error", err)
	}
}

// advance spools what is new. It reports whether the job's folder is gone.
//
// Steps are read before the sources and spooled after them, so the server never
// learns that a step has ended before it has the step's measurements.
func (j *job) advance(ctx context.Context) (done bool, err error) {
	listed := time.Now().UTC()
	records, err := j.folder.Steps()
	if err != nil {
		return false, err
	}
	running := false
	for _, record := range records {
		// A segment's own word for its layout would let any user keep a folder from being cleared.
		if record.Layout > segment.Version {
			const advice = "restart the collector from the newer commprof"
			return false, fmt.Errorf("its probe writes layout %d, and this collector reads %d: %s", record.Layout, segment.Version, advice)
		}
		if !record.Ended {
			running, j.feed.step = true, j.stepOf(record)
		}
	}
	if len(records) > 0 {
		round := j.roundOf(ctx, records, !running)
		if err := j.readOnly.say(round.Keep); err != nil {
			return false, err
		}
		sent := j.allowance.sent
		more, err := j.sources.Collect(ctx, round)
		if j.allowance.sent > sent {
			rundir.Reclaim(j.folder.Root) // the files that it came from
		}
		if err != nil || more && !running {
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

func (j *job) roundOf(ctx context.Context, records []rundir.Record, final bool) source.Round {
	round := source.Round{
		Final: final,
		Keep:  func(part source.Part) error { return j.put(ctx, part) },
		Resumed: func() bool {
			now, err := j.folder.Steps() // the next round reports an error that lasts
			return err != nil || len(now) != len(records)
		},
	}
	for _, record := range records {
		round.Steps = append(round.Steps, j.stepOf(record))
		if !record.Ended && round.RunningSince.IsZero() {
			round.RunningSince = record.Start
		}
	}
	return round
}

func (j *job) stepOf(record rundir.Record) source.Step {
	owner := &syscall.Credential{Uid: j.folder.UID, Gid: record.GID, Groups: record.Groups}
	step := source.Step{Step: record.Step, Helper: j.helper.As(owner)}
	step.IsOff = record.Process == 0
	if !record.Ended && !record.NoRoom {
		step.Root, step.RootName = record.Process, "slurmstepd"
	}
	return step
}

// spoolStep announces a running step, so that the server can read the mail address in time, or closes an ended one.
func (j *job) spoolStep(ctx context.Context, record rundir.Record, listed time.Time) error {
	seen, isAnnounced := j.announced[record.ID]
	if !record.Ended && isAnnounced {
		j.announced[record.ID] = listed
		return nil
	}
	part := &profile.Profile{Steps: []profile.Step{record.Step}}
	if record.Ended {
		part.Steps[0].SeenRunning, part.Steps[0].SeenEnded = seen, listed
	}
	if record.Ended && !slices.ContainsFunc(record.Command, func(word string) bool { return j.programs[filepath.Base(word)] }) {
		command := symbols.Command{Words: record.Command, Directory: record.Directory, Path: record.Path}
		part.Gaps = j.stepOf(record).Helper.Inspect(ctx, command)
	}
	if record.NoRoom {
		part.Gaps = append(part.Gaps, profile.Gap{Reason: reason.OverQuota})
	} else if record.Damaged {
		part.Gaps = append(part.Gaps, profile.Gap{Reason: reason.StepRecordDamaged, Step: record.ID, Node: record.Node})
	}
	subject := []any{"step", record.ID, record.Ended}
	if err := j.put(ctx, source.Part{Profile: part, Step: record.Step, Subject: subject}); err != nil {
		return err
	}
	if !record.Ended {
		j.announced[record.ID] = listed
		j.sources.quicken(time.Now())
		return nil
	}
	delete(j.announced, record.ID)
	if record.ID == "batch" {
		j.feed.end()
	}
	return record.Forget()
}

// put derives the part's id from what it is about, so that spooling it again after a crash does no harm.
func (j *job) put(ctx context.Context, part source.Part) error {
	for _, world := range part.Worlds {
		if len(j.programs) < rundir.MaxFiles {
			j.programs[world.Program] = true
		}
	}
	part.Profile = j.filter.For(j.folder.UID).Profile(part.Profile) // the steps' commands, and whatever a source has missed
	left := j.allowance                                             // taken only once the part is safe, as a failure is tried again
	part = left.admit(part)
	id := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %s", j.cluster, j.folder.ID, j.folder.UID, part.Identity()))
	size, err := j.uploader.Put(ctx, store.Part{
		ID: hex.EncodeToString(id[:16]), Cluster: j.cluster, JobID: j.folder.ID,
		UID: j.folder.UID, Node: part.Step.Node, At: j.dateOf(part).Unix(),
	}, part.Profile)
	if err == nil {
		left.sent += int64(size)
		j.allowance = left
	}
	return err
}

// dateOf gives a moment in the part's run, by the clock as it is set now. If that was set during the job, the part's own time may
// be by the old setting, so the job's start stands in.
func (j *job) dateOf(part source.Part) time.Time {
	now := time.Now().Round(0)
	if began := now.Add(-time.Since(j.began)); began.Sub(j.began.Round(0)).Abs() > 2*time.Second {
		return began
	}
	return part.Time()
}
