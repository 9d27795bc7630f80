package trace

import (
	"time"

	"commprof/profile"
)

// standingClock is a rank's, less the times in which it was stopped.
type standingClock struct {
	ahead []profile.Stop
	past  time.Duration
	now   time.Duration
}

// newStandingClock begins each stop when the world's first rank stopped, as the rest then only waited for that one.
func newStandingClock(stops []profile.Stop, longest []time.Duration) (c standingClock) {
	for i, stop := range stops {
		stop.From, stop.Length = min(max(0, stop.From), longestRun), min(max(0, stop.Length), longestRun)
		if i < len(longest) && longest[i]-stop.Length <= profile.StopStagger {
			stop.From, stop.Length = stop.From+stop.Length-longest[i], longest[i]
		}
		c.ahead = append(c.ahead, stop)
	}
	return c
}

// advance takes a time by the running clock, and returns how far this one has moved. It never goes back.
func (c *standingClock) advance(to time.Duration) time.Duration {
	for len(c.ahead) > 0 && to >= c.ahead[0].From+c.ahead[0].Length {
		c.past, c.ahead = min(c.past+c.ahead[0].Length, longestRun), c.ahead[1:]
	}
	if len(c.ahead) > 0 {
		to = min(to, c.ahead[0].From)
	}
	moved := max(0, to-c.past-c.now)
	c.now += moved
	return moved
}
