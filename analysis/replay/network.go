package replay

import (
	"fmt"
	"slices"

	"commprof/analysis/machine"
	"commprof/profile"
)

const betweenNodes, betweenClusters = machine.BetweenNodes, machine.BetweenClusters

type network struct {
	machine.Layout
	model     *machine.Model
	levels    [4]level
	lookahead float64 // the least latency of a transfer that needs links
	shape     shape   // of the world
	instant   bool    // nothing can take longer than it really did
}

type level struct {
	*machine.Level
	prices     []price
	eagerLimit uint64
	strict     bool // the model gives the limit, and the trace has no say
	contended  bool
	burst      float64 // the time that a link may have in hand

	out, in []group // for each end point
	buses   []group // for each end point of the level above
}

// price is a machine.Range in nanoseconds.
type price struct {
	from                         uint64
	latency, perByte, onLink     float64
	sendFixed, sendPerByte       float64
	receiveFixed, receivePerByte float64
}

func (p *price) oneWay(bytes float64) float64 { return p.latency + bytes*p.perByte }
func (p *price) send(bytes float64) float64 {
	return lesser(p.sendFixed+bytes*p.sendPerByte, p.oneWay(bytes))
}

func (p *price) receive(bytes float64) float64 {
	return lesser(p.receiveFixed+bytes*p.receivePerByte, p.oneWay(bytes))
}

// lesser spares min's care for NaN and the sign of zero.
func lesser(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

func (l *level) price(bytes uint64) *price {
	at := 0
	for at+1 < len(l.prices) && l.prices[at+1].from <= bytes {
		at++
	}
	return &l.prices[at]
}

// build places the ranks, and gives each level its links.
func (s *simulation) build(world *profile.World, model *machine.Model) (err error) {
	if s.Layout, err = model.Placement.LayOut(world); err != nil {
		return err
	}
	everyone, ends := make([]int32, len(s.ranks)), s.Counts
	for i, at := range s.Ends {
		everyone[i], ends[betweenClusters] = int32(i), max(ends[betweenClusters], int(at[betweenClusters])+1) // some may be empty
	}
	if len(model.Flight) > 1 && ends[betweenClusters] > len(model.Flight) {
		return fmt.Errorf("the model's wan.flight is for %d clusters, but its placement makes %d", len(model.Flight), ends[betweenClusters])
	}
	s.model, s.lookahead = model, never
	s.shape = s.shapeOf(everyone)
	s.instant = s.slowness <= 1 && s.shape.flight == 0
	s.levels[machine.ToItself] = newLevel(&machine.Level{}, 0, 0)
	for i, given := range model.Levels() {
		s.levels[i] = newLevel(given, ends[i], ends[i+1])
		s.instant = s.instant && s.levels[i].instant()
		for _, p := range s.levels[i].prices {
			if s.levels[i].contended {
				s.lookahead = min(s.lookahead, p.latency)
			}
		}
	}
	return s.Lacking(model)
}

func newLevel(given *machine.Level, ends, networks int) level {
	l := level{
		Level: given, eagerLimit: given.EagerLimit, strict: given.EagerLimit > 0,
		burst: given.LinkBandwidth.Nanoseconds(float64(given.Burst)),
	}
	if !l.strict {
		l.eagerLimit = machine.TracedEagerLimit
	}
	for _, r := range given.Ranges {
		p := price{
			from: r.From, latency: float64(r.Latency), perByte: r.Bandwidth.Nanoseconds(1), onLink: r.Bandwidth.Nanoseconds(1),
			sendFixed: float64(r.Send.Fixed), sendPerByte: r.Send.Rate.Nanoseconds(1),
			receiveFixed: float64(r.Receive.Fixed), receivePerByte: r.Receive.Rate.Nanoseconds(1),
		}
		if given.LinkBandwidth > 0 {
			p.onLink = given.LinkBandwidth.Nanoseconds(1)
		}
		l.prices = append(l.prices, p)
		l.contended = l.contended || p.onLink > 0 && given.Links+given.Buses > 0
	}
	if len(l.prices) == 0 {
		l.prices = make([]price, 1)
	}
	if l.contended {
		l.out, l.in, l.buses = newGroups(ends), newGroups(ends), newGroups(networks)
	}
	return l
}

func (l *level) instant() bool {
	return !l.strict && !slices.ContainsFunc(l.prices, func(p price) bool { return p.latency+p.perByte+p.onLink > 0 })
}

func (s *simulation) flight(send *operation) float64 {
	if send.level != betweenClusters {
		return 0
	}
	return float64(s.model.FlightTime(int(s.Ends[send.owner][betweenClusters]), int(s.Ends[send.peer][betweenClusters])))
}

// cross gives a message's arrival. It needs a link out, a link in and a bus, all at once.
func (s *simulation) cross(send *operation, ready float64) float64 {
	if s.instant {
		return ready
	}
	l, bytes := &s.levels[send.level], float64(send.bytes)
	p := l.price(send.bytes)
	hold, begin := bytes*p.onLink, ready-l.burst
	if l.contended {
		from, to := &s.Ends[send.owner], &s.Ends[send.peer]
		var taken [3]*channel
		if l.Links > 0 {
			taken[0] = l.out[from[send.level]].soonest(l.Links, begin, hold)
			taken[1] = l.in[to[send.level]].soonest(l.Links, begin, hold)
		}
		if l.Buses > 0 && send.level == betweenClusters {
			taken[2] = l.buses[0].soonest(l.Buses, begin, hold)
		} else if l.Buses > 0 {
			taken[2] = l.buses[from[send.level+1]].soonest(l.Buses, begin, hold)
		}
		begin = occupy(taken[:], begin, hold)
	}
	return max(begin+hold, max(begin, ready)+bytes*p.perByte) + p.latency + s.flight(send)
}
