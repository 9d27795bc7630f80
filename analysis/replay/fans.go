package replay

import "commprof/analysis/machine"

// shape is how a communicator lies on the machine.
type shape struct {
	ends     [3]int // the most ranks on a node, the most nodes in a cluster, and the clusters
	together [3]int // the most ranks at one end point
	top      int    // the outermost level that it spans
	flight   float64
}

func (s *simulation) shapeOf(members []int32) shape {
	ranksOn, nodesIn, ranksIn := map[int32]int{}, map[int32]int{}, map[int32]int{}
	result := shape{together: [3]int{1}}
	for _, member := range members {
		node, cluster := s.Ends[member][betweenNodes], s.Ends[member][betweenClusters]
		if ranksOn[node]++; ranksOn[node] == 1 {
			nodesIn[cluster]++
		}
		ranksIn[cluster]++
		result.ends = [3]int{
			max(result.ends[machine.WithinNode], ranksOn[node]), max(result.ends[betweenNodes], nodesIn[cluster]), len(nodesIn),
		}
		result.together = [3]int{1, result.ends[machine.WithinNode], max(result.together[betweenClusters], ranksIn[cluster])}
	}
	for level, ends := range result.ends {
		if ends > 1 {
			result.top = level
		}
	}
	for from := range nodesIn {
		for to := range nodesIn {
			result.flight = max(result.flight, float64(s.model.FlightTime(int(from), int(to))))
		}
		if len(s.model.Flight) < 2 {
			break // all pairs are alike
		}
	}
	return result
}

// shapeFor takes the world's for a communicator that some members have yet to use.
func (s *simulation) shapeFor(c *comm) *shape {
	if c.shape == nil {
		return &s.shape
	}
	return c.shape
}

// priceCollective gives the time of a fan-in and a fan-out at each level.
func (s *simulation) priceCollective(g *gathering, begin float64) float64 {
	shape, end := s.shapeFor(g.comm), begin
	for i, ends := range shape.ends {
		if ends < 2 {
			continue
		}
		l := &s.levels[i]
		fans := l.Collective(s.names[g.operation])
		for _, fan := range [2]machine.Fan{fans.In, fans.Out} {
			steps := float64(fan.Steps.Count(ends, l.Buses))
			if steps == 0 {
				continue
			}
			bytes := max(0, fan.Bytes(float64(g.sent), float64(g.received), ends, g.comm.size, shape.together[i]))
			p := l.price(uint64(bytes))
			step := p.oneWay(bytes)
			if g.flow != fromRoot && g.flow != toRoot {
				step = max(step, p.send(bytes)+p.receive(bytes))
			}
			hold, turn := steps*bytes*p.onLink, end-l.burst
			if l.contended {
				turn = occupy([]*channel{&g.comm.channels[i]}, turn, hold)
			}
			end = max(turn+hold+steps*p.latency, max(turn, end)+steps*step)
			if i == betweenClusters {
				end += shape.flight
			}
		}
	}
	return end - begin
}
