package centre

import (
	"math"
	"slices"

	"commprof/internal/stats"
)

// A task stands out only beyond both the spread of the others and these.
const (
	spreads        = 5 // times the median distance from the median
	slowFactor     = 1.5
	fastFactor     = 3
	leastSeconds   = 5 // Slurm keeps whole seconds, and launches vary by a few
	leastMPIExcess = 0.2
	leastPeers     = 3
)

// norm is what an array's usual task is like.
type norm struct {
	peers                  int
	seconds, secondsSpread float64
	inMPI, inMPISpread     float64
}

func normOf(tasks []Record) (n norm) {
	usual := slices.DeleteFunc(slices.Clone(tasks), func(task Record) bool { return task.State != "COMPLETED" })
	if n.peers = len(usual); n.peers == 0 {
		usual = tasks
	}
	var seconds, inMPI []float64
	for _, task := range usual {
		if seconds = append(seconds, task.Seconds()); task.RankSeconds > 0 {
			inMPI = append(inMPI, task.MPISeconds/task.RankSeconds)
		}
	}
	n.seconds, n.secondsSpread = medianAndSpread(seconds)
	if n.inMPI, n.inMPISpread = medianAndSpread(inMPI); len(inMPI) < leastPeers {
		n.inMPI = 1
	}
	return n
}

func (n norm) compare(task Record) (_ Oddity, odd bool) {
	seconds := task.Seconds()
	apart := n.peers >= leastPeers && math.Abs(seconds-n.seconds) >= max(leastSeconds, spreads*n.secondsSpread)
	switch {
	case task.State != "COMPLETED":
		return NotCompleted, true
	case apart && seconds >= slowFactor*n.seconds:
		return Slow, true
	case task.IncompleteJobs > 0:
		return Incomplete, true
	case task.MPISeconds >= leastSeconds && task.MPISeconds/task.RankSeconds >= n.inMPI+max(leastMPIExcess, spreads*n.inMPISpread):
		return MoreInMPI, true
	default:
		return Fast, apart && seconds <= n.seconds/fastFactor
	}
}

func medianAndSpread(values []float64) (median, spread float64) {
	median = stats.Quantile(values, 0.5)
	for i, value := range values {
		values[i] = math.Abs(value - median)
	}
	return median, stats.Quantile(values, 0.5)
}
