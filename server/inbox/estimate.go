package inbox

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"commprof/profile"
	"commprof/store"
)

// ScriptAmong returns the step of the batch script, or nil.
func ScriptAmong(steps []profile.Step) *profile.Step {
	if at := slices.IndexFunc(steps, func(step profile.Step) bool { return step.ID == "batch" }); at >= 0 {
		return new(steps[at])
	}
	return nil
}

// Heard is what a part tells of its run.
type Heard struct {
	store.Part
	script *profile.Step // if it tells of the batch script
	lasted time.Duration // from its date on, at least; a node's own clock is good only for lengths
}

// Hear reads a part.
func (in *Inbox) Hear(ctx context.Context, part store.Part) (Heard, error) {
	heard := Heard{Part: part}
	if err := in.read(ctx, []store.Part{part}); err != nil {
		return heard, err
	}
	heard.script = ScriptAmong(in.decoded[part.ID].Steps)
	for _, step := range in.decoded[part.ID].Steps {
		heard.lasted = max(heard.lasted, step.SeenRunning.Sub(step.Start))
	}
	for _, world := range in.decoded[part.ID].Worlds {
		heard.lasted = max(heard.lasted, world.End.Sub(world.Start))
	}
	return heard, nil
}

// stint is parts that are all of one run, oldest first.
type stint []Heard

// byScript divides parts, oldest first, wherever a batch script began. Each run of a job has one, and what came before it is another run's.
func byScript(parts []Heard) (stints []stint) {
	var began time.Time
	from := 0
	for i, part := range parts {
		if part.script == nil || part.script.Start.Equal(began) {
			continue
		}
		// Parts of about the same time may be listed before the script's own.
		cut := slices.IndexFunc(parts[:i+1], func(other Heard) bool { return other.At >= part.At-int64(rounding.Seconds()) })
		if cut > from {
			stints, from = append(stints, parts[from:cut]), cut
		}
		began = part.script.Start
	}
	return append(stints, parts[from:])
}

func (s stint) start() time.Time { return time.Unix(s[0].At, 0) }

func (s stint) script() *profile.Step {
	if at := slices.IndexFunc(s, func(part Heard) bool { return part.script != nil }); at >= 0 {
		return s[at].script
	}
	return nil
}

// estimate describes its run by the parts alone, and by what any other run of the job has in common with it.
func (s stint) estimate(others []profile.Job) profile.Job {
	first := s[0]
	job := profile.Job{
		Cluster: first.Cluster, ID: first.JobID, DisplayID: strconv.FormatUint(uint64(first.JobID), 10), UID: first.UID, Start: s.start(),
	}
	if script := s.script(); script != nil {
		if job.Name = script.JobName; profile.IsArrayTask(script.ArrayTask) {
			job.DisplayID = script.ArrayTask
		}
	}
	for _, other := range others {
		if isSameJob(other, job.UID, job.Start) && len(other.Components) == 0 {
			job.DisplayID, job.User, job.Name, job.Account = other.DisplayID, other.User, other.Name, other.Account
			job.Partition, job.Submission = other.Partition, cmp.Or(other.Submission, job.Submission)
		}
	}
	return s.ending(job, others)
}

// ending ends its run with the script, if accounting has that, and else when it was last seen running.
func (s stint) ending(job profile.Job, others []profile.Job) profile.Job {
	if script := job.ScriptEnd; !script.At.IsZero() {
		job.State, job.ExitCode = script.State, script.ExitCode
		job.EndAt(script.At)
		return job
	}
	end := job.Start
	for _, part := range s {
		if seen := time.Unix(part.At, 0).Add(part.lasted.Round(time.Second)); seen.After(end) {
			end = seen
		}
	}
	job.State, job.Estimated = profile.UnknownState, true
	for _, other := range others {
		if other.UID == job.UID && other.Start.After(job.Start) {
			if job.State = "REQUEUED"; other.Start.Before(end) {
				end = other.Start
			}
		}
	}
	job.EndAt(end)
	return job
}
