package scaling

import (
	"math"
	"slices"
	"strings"
)

// Roles of a parameter.
const (
	Modelled = "modelled"
	Fixed    = "fixed"
	Tied     = "tied" // changes only together with a modelled one, which stands for both
)

// Parameter is one dimension of a study.
type Parameter struct {
	Name   string    `json:"name"`
	Role   string    `json:"role"`
	Values []float64 `json:"values"`
}

// space is how the measured places lie.
type space struct {
	parameters []Parameter
	places     [][]float64
	free       []int
	leader     map[int]int // of each tied parameter
	ranks      int         // the parameter that counts ranks, or -1
}

// likeRanks is 2 for a name of the ranks, 1 for a name of something else that shares the work, and otherwise 0.
func likeRanks(name string) int {
	name = strings.NewReplacer("_", "", "-", "", " ", "", "#", "").Replace(strings.ToLower(name))
	for _, prefix := range []string{"", "n", "num", "mpi"} {
		switch rest, _ := strings.CutPrefix(name, prefix); rest {
		case "p", "ranks", "rank", "procs", "proc", "processes", "processors", "tasks":
			return 2
		case "cores", "cpus", "nodes", "threads", "gpus":
			return 1
		}
	}
	return 0
}

// spaceOf takes the name of the parameter that counts ranks, or goes by the usual names.
func spaceOf(e *Experiment, ranks string) *space {
	s := &space{places: e.places(), leader: map[int]int{}, ranks: slices.Index(e.Parameters, ranks)}
	var order []int
	var likeliest int
	for i, name := range e.Parameters {
		values := distinct(s.places, i)
		s.parameters, order = append(s.parameters, Parameter{name, Fixed, values}), append(order, i)
		like := likeRanks(name)
		if like > 0 && len(values) > 1 {
			like += 2 // one that varies goes before any that does not
		}
		if ranks == "" && values[0] > 0 && like > likeliest {
			s.ranks, likeliest = i, like
		}
	}
	if s.ranks > 0 {
		order = slices.Insert(slices.Delete(order, s.ranks, s.ranks+1), 0, s.ranks)
	}
	for _, i := range order {
		if len(s.parameters[i].Values) == 1 {
			continue
		}
		if at := slices.IndexFunc(s.free, func(leader int) bool { return s.follows(i, leader) }); at >= 0 {
			s.parameters[i].Role, s.leader[i] = Tied, s.free[at]
		} else {
			s.parameters[i].Role, s.free = Modelled, append(s.free, i)
		}
	}
	return s
}

// follows reports whether each of the leader's values comes with only one of the other's, and that one with no other.
func (s *space) follows(parameter, leader int) bool {
	partner := map[float64]float64{}
	for _, place := range s.places {
		if known, found := partner[place[leader]]; found && known != place[parameter] {
			return false
		}
		partner[place[leader]] = place[parameter]
	}
	return len(partner) == len(s.parameters[parameter].Values)
}

func (s *space) least(parameter int) float64 { return s.parameters[parameter].Values[0] }

func (s *space) most(parameter int) float64 { return slices.Max(s.parameters[parameter].Values) }

// corner has each modelled parameter at one of its ends.
func (s *space) corner(end func(parameter int) float64) []float64 {
	place := slices.Clone(s.places[0])
	for _, parameter := range s.free {
		place = s.moved(place, parameter, end(parameter))
	}
	return place
}

func (s *space) largest() []float64 { return s.corner(s.most) }

// moved changes one parameter, and those that are tied to it as they changed between its first and last value.
func (s *space) moved(place []float64, parameter int, value float64) []float64 {
	place = slices.Clone(place)
	place[parameter] = value
	where := func(value float64) int {
		return slices.IndexFunc(s.places, func(place []float64) bool { return place[parameter] == value })
	}
	for follower, leader := range s.leader {
		if leader != parameter {
			continue
		}
		first, last := s.places[where(s.least(leader))], s.places[where(s.most(leader))]
		switch measured := where(value); {
		case measured >= 0:
			place[follower] = s.places[measured][follower]
		case min(first[leader], first[follower], last[follower], value) > 0:
			slope := math.Log(last[follower]/first[follower]) / math.Log(last[leader]/first[leader])
			place[follower] = s.rounded(follower, min(1e100, last[follower]*math.Pow(value/last[leader], slope)))
		default:
			place[follower] = s.rounded(follower,
				last[follower]+(value-last[leader])*(last[follower]-first[follower])/(last[leader]-first[leader]))
		}
	}
	return place
}

// rounded keeps a parameter whole if all its measured values are.
func (s *space) rounded(parameter int, value float64) float64 {
	if s.isWhole(parameter) {
		return math.Round(value)
	}
	return Significant(value, 4)
}

func (s *space) isWhole(parameter int) bool {
	return !slices.ContainsFunc(s.parameters[parameter].Values, func(value float64) bool { return value != math.Trunc(value) })
}

func (s *space) named(place []float64) map[string]float64 {
	named := map[string]float64{}
	for i, parameter := range s.parameters {
		named[parameter.Name] = place[i]
	}
	return named
}

// LeastValues is how many values of a parameter give any model, and enoughValues one to rely on.
const LeastValues, enoughValues = 3, 5

// missing returns the cheapest runs that would give each parameter enough values, and show whether two of them add or multiply.
func (s *space) missing() (places [][]float64) {
	smallest, varied := s.corner(s.least), s.free
	if len(varied) == 0 {
		varied = []int{max(0, s.ranks)}
	}
	for _, parameter := range varied {
		for values := slices.Clone(s.parameters[parameter].Values); len(values) < enoughValues; {
			values = append(values, s.next(parameter, values))
			places = append(places, s.moved(smallest, parameter, values[len(values)-1]))
		}
	}
	if len(s.free) == 2 {
		if far := s.offTheCross(); far != nil {
			places = append(places, far)
		}
	}
	return places
}

// next continues a sequence that has equal steps, and otherwise keeps its mean ratio.
func (s *space) next(parameter int, values []float64) float64 {
	count, first, last := len(values), values[0], values[len(values)-1]
	next := 2 * last
	switch step := (last - first) / float64(max(1, count-1)); {
	case first <= 0 || count > 2 && math.Abs(values[1]-first-step) < exact*step:
		next = last + step
	case count > 2:
		next = last * math.Pow(last/first, 1/float64(count-1))
	}
	if next = s.rounded(parameter, next); next <= last {
		return last + 1
	}
	return next
}

// offTheCross returns nil unless all places lie on one line along each of the two parameters.
func (s *space) offTheCross() []float64 {
	a, b := s.free[0], s.free[1]
	for _, x := range s.parameters[a].Values {
		off := slices.IndexFunc(s.places, func(place []float64) bool { return place[a] != x })
		y := s.places[off][b]
		if !slices.ContainsFunc(s.places, func(place []float64) bool { return place[a] != x && place[b] != y }) {
			farthest := func(parameter int, from float64) float64 {
				if from == s.most(parameter) {
					return s.least(parameter)
				}
				return s.most(parameter)
			}
			return s.moved(s.moved(s.places[0], a, farthest(a, x)), b, farthest(b, y))
		}
	}
	return nil
}
