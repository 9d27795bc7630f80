package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"commprof/analysis/live"
	"commprof/profile"
	"commprof/server/contain"
	"commprof/server/limit"
	"commprof/store"
)

var jobID = regexp.MustCompile(`^\d{1,10}([_+]\d{1,10})?$`)

// IsJobID reports whether the text has the form of a job's id, an array task's or a heterogeneous component's.
func IsJobID(text string) bool { return jobID.MatchString(text) }

// Run is one that a caller may see. Only Caller.Run makes one that can be read.
type Run struct {
	// A requeue or a reused id gives a job several runs. Those that the caller sees count from 1, oldest first.
	Number, Of int

	service *Service
	job     string // as the caller named it
	row     store.Run
}

// Run finds the numbered run of a job, or with no number the latest.
func (c Caller) Run(ctx context.Context, job string, number *int) (*Run, error) {
	if !IsJobID(job) {
		return nil, refuse(BadFilter, "that is not a job id")
	}
	// An owner does not wait for Slurm. Someone else's job takes the same steps as one that does not exist, to the same answer.
	rights := c.own()
	runs, hidden, err := c.service.db.FindRuns(ctx, rights.Sight, job)
	if err == nil && (len(runs) == 0 || hidden) {
		rights = c.rights(ctx)
		runs, _, err = c.service.db.FindRuns(ctx, rights.Sight, job)
	}
	if number == nil {
		number = new(len(runs))
	}
	switch {
	case err != nil:
		return nil, err
	case len(runs) == 0:
		return nil, c.noSuchJob(ctx, job, rights)
	case *number < 1 || *number > len(runs):
		return nil, refuse(NotFound, "job %s has no such run; they count from 1, and its latest is %d", job, len(runs))
	}
	return &Run{*number, len(runs), c.service, job, runs[*number-1]}, nil
}

func (c Caller) noSuchJob(ctx context.Context, job string, rights rights) error {
	if id, err := strconv.ParseUint(job, 10, 32); err == nil && id > 0 {
		if tasks, _ := c.service.db.ArrayRuns(ctx, rights.Cluster, store.JobKey{JobID: uint32(id), UID: c.uid}); len(tasks) > 0 {
			return refuse(NotFound, "job %s is an array. Name one of its tasks, as %[1]s_TASK; `commprof jobs` lists them", job)
		}
	}
	text := "you have no profile of job " + job + ". Either it has not started a step with --profile-comm, " +
		"or its nodes have not reported, which your administrators can look into"
	if rights.unsure {
		text += ". " + unsureNote
	}
	return &Refusal{NotFound, text}
}

// Live says what the run is doing now.
func (r *Run) Live(ctx context.Context) (*live.View, error) {
	if !r.row.Stored {
		return r.service.running.view(ctx, r.row)
	}
	name, state, err := r.service.db.NameAndState(ctx, r.row)
	return live.Blank(profile.Job{DisplayID: r.row.DisplayID, Name: name, State: state}, live.Ended), err
}

// WriteProfile writes the run's profile, or of a running job the profile so far. After an error it has written nothing.
// The writer must keep its own errors.
func (r *Run) WriteProfile(ctx context.Context, out io.Writer, withTraces bool) error {
	const largeProfile = 1 << 20
	if !r.row.Stored || r.row.ProfileBytes > largeProfile || withTraces {
		// It is in memory until the caller has taken it. One user's slow reading must not use up everyone's turns.
		leaveOwners, err := r.service.largeEach.Enter(ctx, r.row.Owner)
		if err != nil {
			return err
		}
		defer leaveOwners()
		leaveAll, err := r.service.largeAll.Enter(ctx, limit.Everyone)
		if err != nil {
			return err
		}
		defer leaveAll()
	}
	figures, traces, err := r.encode(ctx, withTraces)
	switch {
	case err != nil:
		return err
	case len(figures) == 0 && r.row.Stored:
		return refuse(NoLongerKept, "the profile of job %s is no longer kept, because of its age or to make room. "+
			"`commprof jobs` still gives its verdict, and `commprof save` keeps a job's profile for good", r.job)
	case len(figures) == 0:
		return refuse(NotYet, "job %s is still running and has shown no MPI program yet, or its nodes are still reporting; "+
			"try again in a few seconds", r.job)
	}
	for _, piece := range profile.JoinTraces(figures, traces) {
		_, _ = out.Write(piece)
	}
	return nil
}

func (r *Run) encode(ctx context.Context, withTraces bool) (figures, traces []byte, err error) {
	if r.row.IsDropped() {
		return nil, nil, nil
	}
	if r.row.Stored {
		if figures, err = r.service.db.ReadProfile(ctx, r.row); err == nil {
			figures, err = r.filtered(ctx, figures)
		}
		if err == nil && withTraces {
			traces, err = r.service.db.ReadTraces(ctx, r.row)
		}
		return figures, traces, err
	}
	soFar, err := r.service.running.profile(ctx, r.row)
	if soFar == nil || err != nil {
		return nil, nil, err
	}
	if figures, err = r.service.filter.For(r.row.Owner).Profile(soFar).EncodeFigures(); err == nil && withTraces {
		traces, err = soFar.EncodeTraces()
	}
	return figures, traces, err
}

// filtered keeps the whole command lines that an earlier release stored from being sent. It unpacks no other profile.
func (r *Run) filtered(ctx context.Context, figures []byte) ([]byte, error) {
	if len(figures) == 0 || profile.AreFiltered(figures) {
		return figures, nil
	}
	leave, err := r.service.unpacking.Enter(ctx, limit.Everyone)
	if err != nil {
		return nil, err
	}
	defer leave()
	stored, err := contain.Decode(ctx, figures, profile.Decode)
	if errors.Is(err, profile.ErrNewer) || errors.Is(err, profile.ErrNotProfile) {
		return figures, nil // it is no earlier release's, and the caller will say what it is
	} else if err != nil {
		return nil, fmt.Errorf("the profile of job %s: %w", r.job, err)
	}
	return r.service.filter.For(r.row.Owner).Profile(stored).EncodeFigures()
}
