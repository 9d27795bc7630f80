package profile

import (
	"fmt"
	"math"
	"time"
)

// A timeline's step is FinestStep, doubled as often as it takes to stay within MaxPoints.
const (
	FinestStep = 100 * time.Millisecond
	MaxPoints  = 512
)

// Values of RankTimeline.InMPI: from 0 to FullShare, or UnseenShare where no one was looking.
const (
	FullShare   = 250
	UnseenShare = 255
)

// RankTimeline is a rank's share of time in MPI, step by step from MPI_Init's return.
type RankTimeline struct {
	Step  time.Duration `json:"step_ns"`
	InMPI []byte        `json:"in_mpi"`
}

// Series of a node's timeline.
const (
	SeriesFabricBytes   = "fabric_bytes"   // sent
	SeriesEthernetBytes = "ethernet_bytes" // sent
	SeriesTransmitWait  = "transmit_wait"
	SeriesRetransmits   = "tcp_retransmits"
)

// NodeTimeline is the growth of a node's counters, step by step from the node's Start. It is negative where no one was looking.
type NodeTimeline struct {
	Step   time.Duration        `json:"step_ns"`
	Series map[string][]float32 `json:"series"`
}

// MeanTimeline averages timelines into at most so many points.
func MeanTimeline(timelines []RankTimeline, points int) RankTimeline {
	var longest time.Duration
	step := FinestStep
	for _, timeline := range timelines {
		longest, step = max(longest, timeline.Step*time.Duration(len(timeline.InMPI))), max(step, timeline.Step)
	}
	for longest > step*time.Duration(points) {
		step *= 2
	}
	sums := make([]struct{ share, count int }, (longest+step-1)/step)
	for _, timeline := range timelines {
		for i, share := range timeline.InMPI {
			if sum := &sums[timeline.Step*time.Duration(i)/step]; share <= FullShare {
				sum.share, sum.count = sum.share+int(share), sum.count+1
			}
		}
	}
	mean := RankTimeline{Step: step, InMPI: make([]byte, len(sums))}
	for i, sum := range sums {
		if mean.InMPI[i] = UnseenShare; sum.count > 0 {
			mean.InMPI[i] = byte((sum.share + sum.count/2) / sum.count)
		}
	}
	return mean
}

func checkStep(step time.Duration, points int) error {
	if points > MaxPoints || points > 0 && (step < FinestStep || step > math.MaxInt64/MaxPoints/4) {
		return fmt.Errorf("a timeline has %d steps of %v", points, step)
	}
	return nil
}
