package profile

import (
	"slices"
	"time"
)

// Allocation is one row of accounting. A job has one for each of its components, and another each time that it is resized.
type Allocation struct {
	CPUs        int       `json:"cpus"`
	Start       time.Time `json:"start"`
	End         time.Time `json:"end,omitzero"`
	CoreSeconds float64   `json:"core_seconds"` // sacct's CPUTimeRAW
}

// EndAt ends a job that accounting shows as running, or moves such an end, and with it that of the rows that were open.
func (j *Job) EndAt(end time.Time) {
	j.Allocations = slices.Clone(j.Allocations)
	for i, a := range j.Allocations {
		if a.End.Equal(j.End) {
			j.Allocations[i].End, j.Allocations[i].CoreSeconds = end, float64(a.CPUs)*max(0, end.Sub(a.Start)-j.Suspended).Seconds()
		}
	}
	j.End = end
}

// Elapsed is the time for which the job ran, as sacct gives it.
func (j Job) Elapsed() time.Duration { return max(0, j.End.Sub(j.Start)-j.Suspended) }

// CoreSeconds is the one rule for the core time of a job that has ended under Slurm: it is what accounting says.
func (j Job) CoreSeconds() (sum float64) {
	if len(j.Allocations) == 0 {
		return float64(max(0, j.CPUs)) * j.Elapsed().Seconds()
	}
	for _, allocation := range j.Allocations {
		sum += allocation.CoreSeconds
	}
	return sum
}

// MeanCPUs is how many the job held between two times, by the controller's clock.
func (j Job) MeanCPUs(from, to time.Time) float64 {
	var held, covered float64
	for _, a := range j.Allocations {
		end := to
		if !a.End.IsZero() && a.End.Before(to) {
			end = a.End
		}
		overlap := max(0, min(end.Sub(from), end.Sub(a.Start))).Seconds()
		held += float64(a.CPUs) * overlap
	}
	if !j.End.IsZero() && j.End.Before(to) {
		to = j.End
	}
	if covered = min(to.Sub(from), to.Sub(j.Start)).Seconds(); covered <= 0 || held == 0 {
		return float64(j.CPUs)
	}
	return min(held/covered, float64(j.CPUs))
}
