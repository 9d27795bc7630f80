package centre

import (
	"slices"

	"commprof/internal/stats"
)

// Earlier is a user's last jobs of one program and size, where they were clearly faster or slower than a new one.
type Earlier struct {
	Application  string
	Jobs         int
	Seconds      float64 // their median
	OwnSeconds   float64
	Latest, Mine string // the ids of the last of them, and of the new one
}

// runSeconds is from MPI_Init to MPI_Finalize, as the mean over a job's runs. It is 0 unless the job was measured to a good end.
func (r Record) runSeconds() float64 {
	if r.State != "COMPLETED" || r.IncompleteJobs > 0 || r.Ranks == 0 {
		return 0
	}
	return r.SpanSeconds / float64(r.Ranks)
}

// isLike holds the CPUs against each other too, as Ranks sums a job's runs and says nothing of threads. An earlier version's core time may
// cover up to a second more than Slurm counted, so each job has a range of them.
func (r Record) isLike(other Record) bool {
	fits := func(a, b Record) bool { return a.CoreSeconds*b.Seconds() <= b.CoreSeconds*(a.Seconds()+1) }
	return r.Application == other.Application && r.Ranks == other.Ranks && fits(r, other) && fits(other, r)
}

// EarlierThan takes the same user's records, the latest first. It returns nil unless the job stands apart from all of the last few like it.
func EarlierThan(own Record, records []Record) *Earlier {
	const (
		mostJobs                   = 5
		leastRatio, leastRatioOf1  = 1.25, 1.5 // to their median; a single job shows nothing of their spread
		leastMargin, leastDistance = 1.1, 1.0  // to the nearest of them, as a ratio and in seconds
	)
	earlier := &Earlier{Application: own.Application, OwnSeconds: own.runSeconds(), Mine: own.DisplayID}
	var times []float64
	for _, record := range records {
		if len(times) < mostJobs && record.runSeconds() > 0 && own.isLike(record) {
			if times = append(times, record.runSeconds()); len(times) == 1 {
				earlier.Latest = record.DisplayID
			}
		}
	}
	if len(times) == 0 || earlier.OwnSeconds == 0 {
		return nil
	}
	earlier.Jobs, earlier.Seconds = len(times), stats.Quantile(times, 0.5)
	ratio := leastRatio
	if len(times) == 1 {
		ratio = leastRatioOf1
	}
	apart := func(longer, shorter float64) bool {
		return longer >= leastMargin*shorter && longer-shorter >= leastDistance
	}
	slower := earlier.OwnSeconds >= ratio*earlier.Seconds && apart(earlier.OwnSeconds, slices.Max(times))
	faster := earlier.Seconds >= ratio*earlier.OwnSeconds && apart(slices.Min(times), earlier.OwnSeconds)
	if !slower && !faster {
		return nil
	}
	return earlier
}
