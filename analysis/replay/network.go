package replay

import (
	"fmt"
	"slices"

	"commprof/analysis/machine"
	"commprof/profile"
)

// The levels.
const (
	withinNode = iota
	betweenNodes
	betweenClusters
	toItself // which is in no model, and takes no time
)

type network struct {
	model     *machine.Model
	levels    [4]level
	ends      [][3]int32 // each rank's end point at each level: itself, its node and its cluster
	lookahead float64    // the least latency of a transfer that needs links
	shape     shape      // of the world
	instant   bool       // nothing can take longer than it really did
	messages  [4]uint64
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
func (s *simulation) build(world *profile.World, model *machine.Model) error {
	names := make([]string, len(s.ranks))
	for i := range names {
		names[i] = world.Ranks[i].Node
	}
	nodes, clusters, err := model.Placement.Place(names)
	if err != nil {
		return err
	}
	s.ends, s.lookahead = make([][3]int32, len(names)), never
	everyone, numbers := make([]int32, len(s.ranks)), map[int]int32{}
	for i := range s.ranks {
		if _, seen := numbers[nodes[i]]; !seen {
			numbers[nodes[i]] = int32(len(numbers))
		}
		if len(model.Flight) > 1 && clusters[i] >= len(model.Flight) {
			return fmt.Errorf("the model's wan.flight is for %d clusters, but its placement makes %d", len(model.Flight), slices.Max(clusters)+1)
		}
		everyone[i], s.ends[i] = int32(i), [3]int32{int32(i), numbers[nodes[i]], int32(clusters[i])}
	}
	s.model = model
	s.shape = s.shapeOf(everyone)
	s.instant = s.slowness <= 1 && s.shape.flight == 0
	ends := [4]int{len(s.ranks), len(numbers), 0, 1}
	for _, cluster := range clusters {
		ends[betweenClusters] = max(ends[betweenClusters], cluster+1)
	}
	s.levels[toItself] = newLevel(&machine.Level{}, 0, 0)
	for i, given := range model.Levels() {
		if len(given.Ranges) == 0 && s.shape.ends[i] > 1 {
			return fmt.Errorf("the model has no [%s] section, which the job needs for messages between %s",
				machine.LevelNames()[i], [3]string{"the ranks of a node", "its nodes", "its clusters"}[i])
		}
		s.levels[i] = newLevel(given, ends[i], ends[i+1])
		s.instant = s.instant && s.levels[i].instant()
		for _, p := range s.levels[i].prices {
			if s.levels[i].contended {
				s.lookahead = min(s.lookahead, p.latency)
			}
		}
	}
	return nil
}

func newLevel(given *machine.Level, ends, networks int) level {
	l := level{Level: given, eagerLimit: given.EagerLimit, strict: given.EagerLimit > 0, burst: given.LinkBandwidth.Nanoseconds(float64(given.Burst))}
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

func levelBetween(a, b *[3]int32) uint8 {
	switch {
	case a[withinNode] == b[withinNode]:
		return toItself
	case a[betweenNodes] == b[betweenNodes]:
		return withinNode
	case a[betweenClusters] == b[betweenClusters]:
		return betweenNodes
	}
	return betweenClusters
}

func (s *simulation) flight(send *operation) float64 {
	if send.level != betweenClusters {
		return 0
	}
	return float64(s.model.FlightTime(int(s.ends[send.owner][betweenClusters]), int(s.ends[send.peer][betweenClusters])))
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
		from, to := &s.ends[send.owner], &s.ends[send.peer]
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
