package inbox

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"commprof/profile"
	"commprof/store"
)

// Heard is a part with what it says of the job's steps.
type Heard struct {
	store.Part
	Steps []profile.Step
}

// ByScript divides parts, oldest first, wherever the batch script began again. Each run of a job has one script.
func ByScript(parts []Heard) (runs [][]Heard) {
	var began time.Time
	from := 0
	for i, part := range parts {
		for _, step := range part.Steps {
			if step.ID != "batch" || step.Start.Equal(began) {
				continue
			}
			// Parts of about the same time may be listed before the script's own.
			cut := slices.IndexFunc(parts[:i+1], func(other Heard) bool { return other.At >= part.At-int64(rounding.Seconds()) })
			if !began.IsZero() && cut > from {
				runs, from = append(runs, parts[from:cut]), cut
			}
			began = step.Start
		}
	}
	return append(runs, parts[from:])
}

// Estimate describes a run by its parts alone. Its name and its account are those of any other of the job's runs.
func Estimate(parts []Heard, others []profile.Job) profile.Job {
	first := parts[0]
	job := profile.Job{
		Cluster: first.Cluster, ID: first.JobID, DisplayID: strconv.FormatUint(uint64(first.JobID), 10), UID: first.UID,
		Start: time.Unix(first.At, 0),
	}
	for _, other := range others {
		if other.UID == job.UID && len(other.Components) == 0 {
			job.DisplayID, job.User, job.Name, job.Account = other.DisplayID, other.User, other.Name, other.Account
			job.Partition, job.Submission = other.Partition, cmp.Or(other.Submission, job.Submission)
		}
	}
	EstimateEnd(&job, parts, others)
	return job
}

// EstimateEnd ends a run when the last of its steps was seen to have ended, or else when the job began again.
func EstimateEnd(job *profile.Job, parts []Heard, others []profile.Job) {
	end := job.Start
	for _, part := range parts {
		at := time.Unix(part.At, 0)
		for _, step := range part.Steps {
			if step.Ended { // the node's own clock is good only for lengths
				at = at.Add(max(0, step.SeenEnded.Sub(step.Start)).Round(time.Second))
				break
			}
		}
		if at.After(end) {
			end = at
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
}
