package calibrate

import (
	"math"
	"slices"
	"time"

	"commprof/analysis/machine"
	"commprof/internal/stats"
	"commprof/internal/units"
)

// point is what a message of one size costs, in nanoseconds.
type point struct{ bytes, oneWay, send, receive float64 }

// level fits the model's own terms to the timings. Between nodes all pairs share a link, and within one they may share buses.
func (p *Pairs) level(betweenNodes bool) machine.Level {
	sizes := p.sizes(oneWay)
	largest := sizes[len(sizes)-1]
	level := machine.Level{Links: 1, EagerLimit: uint64(p.Eager) + 1}
	if p.Eager >= largest {
		level.EagerLimit = 1 << 40
	}
	rate, alone, together := p.rate(), largest/p.time(stream, largest), 0.0
	if p.Count > 1 {
		together = float64(p.Count) * largest / p.time(crowd, largest)
	}
	burst := p.burst(rate)
	if burst == 0 {
		for _, bytes := range sizes {
			rate = max(rate, bytes/p.time(stream, bytes), bytes/p.time(oneWay, bytes))
		}
	}
	if betweenNodes {
		rate = max(rate, together)
	} else if together > 0 && together < 0.8*float64(p.Count)*alone {
		level.Buses = max(1, int(math.Round(together/rate)))
	}
	level.LinkBandwidth, level.Burst = rateOf(1/rate), uint64(rounded(burst))

	points, leastSlope := p.points(), 1/rate
	if burst > 0 {
		points, leastSlope = p.unthrottled(points, rate), 0
	}
	tolerance := min(max(0.05, p.spread()), 0.25) // noise is not worth a range
	held := slices.IndexFunc(append(points, point{bytes: math.Inf(1)}), func(at point) bool { return at.bytes > p.Eager })
	level.Ranges = append(ranges(points[:held], leastSlope, tolerance), ranges(points[held:], leastSlope, tolerance)...)
	return level
}

// rate is in bytes a nanosecond. It is the best of a few sizes, as the longest streams are the likeliest to be disturbed.
func (p *Pairs) rate() (best float64) {
	sizes := p.sizes(oneWay)
	for _, bytes := range sizes[max(0, len(sizes)-3):] {
		best = max(best, bytes/p.time(stream, bytes))
	}
	return best
}

// points takes the overheads from an exchange, which costs each rank one of each, wherever that is slower than one message.
func (p *Pairs) points() (points []point) {
	for _, bytes := range p.sizes(oneWay) {
		at := point{bytes, p.time(oneWay, bytes), p.time(sending, bytes), p.time(receiving, bytes)}
		both := p.time(exchange, bytes)
		isBusy := both > 1.08*at.oneWay
		switch {
		case bytes > p.Eager && isBusy, at.send+at.receive == 0 && isBusy:
			at.send, at.receive = both/2, both/2
		case bytes > p.Eager:
			at.send, at.receive = points[0].send, points[0].receive
		case isBusy || at.send+at.receive > both:
			scale := both / (at.send + at.receive)
			at.send, at.receive = at.send*scale, at.receive*scale
		}
		at.send, at.receive = min(at.send, at.oneWay), min(at.receive, at.oneWay)
		points = append(points, at)
	}
	return points
}

// spread is the distance between the quartiles of a size's rounds, over their median, for the median size.
func (p *Pairs) spread() float64 {
	var spreads []float64
	for _, rounds := range p.Samples[oneWay] {
		spreads = append(spreads, (stats.Quantile(rounds, 0.75)-stats.Quantile(rounds, 0.25))/stats.Quantile(rounds, 0.5))
	}
	return stats.Quantile(spreads, 0.5)
}

// fills reports whether a stream of one size goes at the link's own rate.
func (p *Pairs) fills(bytes, rate float64) bool {
	return math.Abs(bytes/p.time(stream, bytes)/rate-1) < 0.15
}

// burst finds a token bucket, which fills while a ping-pong's message goes the other way. Only then can a ping-pong beat
// a stream that fills the link: by half up to twice the bucket's size, and beyond that by the bucket's time.
func (p *Pairs) burst(rate float64) (bytes float64) {
	halved, lastHalved := 0, 0.0
	for _, size := range p.sizes(oneWay) {
		single, streamed := p.time(oneWay, size), p.time(stream, size)
		switch {
		case !p.fills(size, rate):
		case single < 0.55*streamed:
			halved, lastHalved, bytes = halved+1, size, size/2
		case size <= 4*lastHalved: // further on, the bucket's time is lost in the noise
			bytes = max(bytes, (streamed-single+p.time(oneWay, 0))*rate)
		}
	}
	if halved < 2 {
		return 0
	}
	return bytes
}

// unthrottled takes the bucket's delay out of the sizes that it holds back, as a replay adds that itself.
// What remains is the ranks' own work, and for a send that waits for its receive, the handshake.
func (p *Pairs) unthrottled(points []point, rate float64) []point {
	free, eager := points[0], points[0]
	for i, at := range points {
		switch {
		case !p.fills(at.bytes, rate):
			free, eager = at, at
		case at.bytes <= p.Eager:
			at.send, at.receive = p.time(sending, at.bytes), p.time(receiving, at.bytes)
			at.oneWay = min(at.oneWay, max(free.oneWay, at.send+at.receive))
			at.send, at.receive = min(at.send, at.oneWay), min(at.receive, at.oneWay)
			eager = at
		default:
			scale := at.bytes / max(1, eager.bytes)
			at.send, at.receive = eager.send*scale, eager.receive*scale
			at.oneWay = min(at.oneWay, 2*points[0].oneWay+eager.oneWay*scale)
		}
		points[i] = at
	}
	return points
}

// ranges joins the points by as few straight lines as pass near them all.
func ranges(points []point, leastSlope, tolerance float64) (list []machine.Range) {
	for from := 0; from < len(points)-1 || from == 0 && len(points) == 1; {
		to := min(from+1, len(points)-1)
		for to+1 < len(points) && fits(through(points[from], points[to+1], leastSlope), points[from:to+2], tolerance) {
			to++
		}
		list = append(list, through(points[from], points[to], leastSlope))
		from = max(to, from+1)
	}
	return list
}

func fits(r machine.Range, points []point, tolerance float64) bool {
	return !slices.ContainsFunc(points, func(at point) bool {
		single := float64(r.Latency) + r.Bandwidth.Nanoseconds(at.bytes)
		both := float64(r.Send.Fixed+r.Receive.Fixed) + r.Send.Rate.Nanoseconds(at.bytes) + r.Receive.Rate.Nanoseconds(at.bytes)
		return math.Abs(single-at.oneWay) > tolerance*at.oneWay ||
			math.Abs(both-at.send-at.receive) > tolerance*max(at.oneWay, at.send+at.receive)
	})
}

func through(a, b point, leastSlope float64) machine.Range {
	line := func(first, last, leastSlope float64) (time.Duration, units.Rate) {
		slope := max(leastSlope, (last-first)/max(1, b.bytes-a.bytes))
		fixed := (first + last - slope*(a.bytes+b.bytes)) / 2
		if a.bytes == 0 {
			fixed = first
		}
		if fixed < 0 {
			fixed, slope = 0, max(leastSlope, math.Sqrt(first/a.bytes*last/b.bytes))
		}
		return time.Duration(math.Round(rounded(fixed))), rateOf(slope)
	}
	r := machine.Range{From: uint64(a.bytes)}
	r.Latency, r.Bandwidth = line(a.oneWay, b.oneWay, leastSlope)
	r.Send.Fixed, r.Send.Rate = line(a.send, b.send, 0)
	r.Receive.Fixed, r.Receive.Rate = line(a.receive, b.receive, 0)
	return r
}

func rateOf(nanosecondsAByte float64) units.Rate {
	if nanosecondsAByte < 1e-6 {
		return 0
	}
	return units.Rate(rounded(1e9 / nanosecondsAByte))
}

// rounded keeps three digits, which is more than a measurement repeats.
func rounded(value float64) float64 {
	if value <= 0 {
		return 0
	}
	unit := math.Pow10(int(math.Floor(math.Log10(value))) - 2)
	return math.Round(value/unit) * unit
}
