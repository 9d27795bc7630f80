package centre

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/profile"
)

// Array sums up a job array from its tasks' records.
type Array struct {
	ID            uint32
	Tasks         int      // that have a profile
	Unheard       []string // tasks that ran and have none
	Sums          Sums     // over every run, also those before a requeue, as is the next
	Time          ledger.Time
	SampledShare  float64 // of the Time
	MedianSeconds float64 // of the tasks that completed, or of all if none did
	Findings      []TaskFinding
	Healthy       int       // tasks
	Unjudged      int       // tasks of which too little was seen
	Outliers      []Outlier // the gravest first
	Shown         Record    // the task whose report says most
}

// IsMeasured is false if no task had MPI or was sampled.
func (a *Array) IsMeasured() bool { return a.Sums.MPIJobs > 0 || a.Time.Sampled }

// TaskFinding is the top finding of some tasks, and all that those tasks lost. The largest loss comes first.
type TaskFinding struct {
	ID              string
	Tasks           []string
	LostCoreSeconds float64
}

// Oddity is how a task differs from the others. The gravest come first.
type Oddity int

// The oddities.
const (
	NotCompleted Oddity = iota
	Slow
	Incomplete
	MoreInMPI
	Fast
)

// Outlier is a task that stands out.
type Outlier struct {
	Record
	Oddity Oddity
}

// Seconds is the run's length. It includes any suspension if the record came without its Details.
func (r Record) Seconds() float64 { return float64(r.End-r.Start) - r.Details.SuspendedSeconds }

// HasFinding tells a finding's id in TopFinding from a verdict.
func (r Record) HasFinding() bool {
	return !slices.Contains([]summary.Health{summary.Healthy, summary.Unexplained, summary.Unknown}, summary.Health(r.TopFinding))
}

// IsMaterial reports whether runs that were long enough to judge have findings that lose enough to be worth a mail.
func IsMaterial(records []Record, leastRunTime time.Duration, leastLostCoreHours float64) bool {
	lost, found := 0.0, false
	for _, r := range records {
		if r.HasFinding() && r.Seconds() >= leastRunTime.Seconds() {
			lost, found = lost+r.LostCoreSeconds, true
		}
	}
	return found && hours(lost) >= leastLostCoreHours
}

// ArrayOf takes at least one record, in order of start. A requeued task is judged by its last run.
func ArrayOf(records []Record, unheard []string) *Array {
	array := &Array{ID: profile.ArrayOf(records[0].DisplayID)}
	latest := map[string]Record{}
	var buckets bucketSums
	for i := range records {
		buckets.add(new(bucketSumsOf(records[i].Time())))
		array.Sums.Add(&records[i].Sums)
		array.Time.Add(records[i].Time())
		latest[records[i].DisplayID] = records[i]
	}
	array.SampledShare = stats.ShareOf(buckets.sampled, array.Time.CoreSeconds)
	for _, task := range slices.Compact(slices.SortedFunc(slices.Values(unheard), byTaskNumber)) {
		if _, has := latest[task]; !has {
			array.Unheard = append(array.Unheard, task)
		}
	}
	tasks := slices.SortedFunc(maps.Values(latest), func(a, b Record) int { return byTaskNumber(a.DisplayID, b.DisplayID) })
	array.Tasks, array.Findings = len(tasks), findingsOf(tasks)
	usual := normOf(tasks)
	for _, task := range tasks {
		if oddity, odd := usual.compare(task); odd {
			array.Outliers = append(array.Outliers, Outlier{task, oddity})
		}
		switch task.TopFinding {
		case string(summary.Healthy):
			array.Healthy++
		case string(summary.Unknown):
			array.Unjudged++
		}
	}
	slices.SortStableFunc(array.Outliers, func(a, b Outlier) int {
		return cmp.Or(cmp.Compare(a.Oddity, b.Oddity), cmp.Compare(b.Seconds(), a.Seconds()))
	})
	array.MedianSeconds = usual.seconds
	array.Shown = array.mostTelling(tasks)
	return array
}

func byTaskNumber(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func findingsOf(tasks []Record) []TaskFinding {
	found := map[string]TaskFinding{}
	for _, task := range tasks {
		if sum := found[task.TopFinding]; task.HasFinding() {
			found[task.TopFinding] = TaskFinding{
				task.TopFinding, append(sum.Tasks, task.DisplayID), sum.LostCoreSeconds + task.LostCoreSeconds,
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b TaskFinding) int {
		return cmp.Or(cmp.Compare(b.LostCoreSeconds, a.LostCoreSeconds), cmp.Compare(a.ID, b.ID))
	})
}

// mostTelling is the task that lost most to the leading finding, or else an outlier that was measured, or else a usual task.
func (a *Array) mostTelling(tasks []Record) Record {
	if len(a.Findings) > 0 {
		affected := slices.DeleteFunc(slices.Clone(tasks), func(task Record) bool { return task.TopFinding != a.Findings[0].ID })
		return slices.MaxFunc(affected, func(x, y Record) int { return cmp.Compare(x.LostCoreSeconds, y.LostCoreSeconds) })
	}
	if at := slices.IndexFunc(a.Outliers, func(outlier Outlier) bool { return outlier.MPIJobs > 0 || outlier.Ledger.Sampled }); at >= 0 {
		return a.Outliers[at].Record
	}
	distance := func(task Record) float64 { return math.Abs(task.Seconds() - a.MedianSeconds) }
	return slices.MinFunc(tasks, func(x, y Record) int {
		return cmp.Or(cmp.Compare(y.MPIJobs, x.MPIJobs), cmp.Compare(distance(x), distance(y)))
	})
}
