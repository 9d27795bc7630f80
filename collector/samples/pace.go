package samples

import (
	"math/rand/v2"
	"time"
)

// Bounds on the time between looks at the job, and on the CPU time between a thread's samples.
const (
	shortestPause  = 25 * time.Millisecond
	longestPause   = 2 * time.Second
	shortestPeriod = 9973 * time.Microsecond // a prime, which no loop keeps step with for long
)

// The sampler takes this share of one core, besides an allowance that lets it see a short job closely.
const (
	budget         = 0.003
	allowance      = 50 * time.Millisecond
	spareAllowance = 250 * time.Millisecond // more, while a CPU is idle and so the job does not pay for it
	wakeCost       = 80 * time.Microsecond  // of Go's scheduler, which is on other threads' clocks
)

// samplesPerLook is what a busy thread's ring can hold with some room to spare.
const samplesPerLook = 5

// looksAtOnce is for how long sampling goes on between two rests.
const looksAtOnce = 4

// pace sets the rate. A job gets about as many looks in the second half of its life whatever its length, and fewer if they are costly.
type pace struct {
	credit  time.Duration
	cost    time.Duration // of a look and what comes before the next, lately
	pause   time.Duration
	sampled int // looks since the last rest
	resting int // looks until its end

	hasRested bool // lately, so the samples since then must stand for the next rest too
}

// next takes what the last pause has cost, and the job's age. The end of its youngest process should not be missed by much.
func (p *pace) next(cost, elapsed, age time.Duration, seen overview) time.Duration {
	const looksByAge, looksByYouth, smoothing = 2000, 50, 8
	p.credit = min(allowance, p.credit+time.Duration(budget*float64(elapsed))-cost)
	// What is done once, such as reading a new library, is paid off over time and must not pass for the cost of every look.
	// Past all allowances the cost is followed closely, as the job may have grown, and looks are then too rare to wait for eight.
	if more := min(cost, 2*p.cost+wakeCost) - p.cost; p.credit < -spareAllowance {
		p.cost += max(more, more/2)
	} else {
		p.cost += more / smoothing
	}
	p.pause = max(shortestPause, min(age/looksByAge, seen.youngest/looksByYouth, longestPause))
	if !seen.hasWaits { // there is nothing to look at but the rings, and no core to spare
		p.pause = max(p.pause, samplesPerLook*shortestPeriod)
	}
	debt := -p.credit
	if seen.hasIdleCPU {
		debt -= spareAllowance
	}
	if debt > 0 {
		slower := min(2, 1+float64(debt)/float64(5*allowance))
		longest := min(max(age/3, longestPause), 5*longestPause) // or a short job's end would go unseen
		p.pause = max(p.pause, min(time.Duration(slower*float64(p.cost)/budget), longest))
	}
	p.credit = max(p.credit, -spareAllowance-5*allowance)
	return p.pause*3/4 + rand.N(p.pause/2)
}

func (p *pace) period() time.Duration { return max(shortestPeriod, p.pause/samplesPerLook) }

// rests reports whether sampling is to pause. It costs a thread about a microsecond each time that it leaves a CPU, so a job that
// does so very often is sampled only for a part of the time.
func (p *pace) rests(switchesPerSecond float64) bool {
	const tolerated = 8000
	switch {
	case switchesPerSecond <= tolerated: // what it does now is not what the last samples show
		p.hasRested, p.sampled, p.resting = false, 0, 0
	case p.resting > 0:
		p.resting--
	case p.sampled+1 < looksAtOnce:
		p.sampled++
	default:
		p.hasRested, p.sampled, p.resting = true, 0, int(looksAtOnce*(switchesPerSecond/tolerated-1))
	}
	return p.resting > 0
}
