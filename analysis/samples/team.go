package samples

import (
	"cmp"
	"math"
	"slices"

	"commprof/profile"
)

// team is those of a program's processes that ran side by side at its work.
type team struct {
	program   string
	members   []member
	frames    []profile.Frame
	indexes   map[profile.Frame]int     // into frames, of the functions that any member lists
	functions map[profile.Frame]float64 // the compute time of these members in each, listed or not
	perSample float64                   // seconds
	isMixed   bool                      // see looksMixed
}

type member struct {
	*profile.Member
	compute  float64
	unlisted float64 // the most that a function which it does not list can have had
}

// kernelTick is how exact a thread's CPU time is without samples.
const kernelTick = 0.01

// teamsOf has the programs in the section's order, which is the heaviest first.
func teamsOf(s profile.Samples, stacks []stack) []*team {
	byProgram := map[string][]member{}
	for i := range s.Members {
		m := memberOf(&s.Members[i])
		byProgram[m.Program] = append(byProgram[m.Program], m)
	}
	var teams []*team
	perSample := cmp.Or(s.SecondsPerSample(), kernelTick)
	for _, program := range s.Programs {
		if members := peersAmong(byProgram[program.Name]); len(members) > 1 && program.Name != "" {
			t := &team{program: program.Name, members: members, frames: s.Frames, perSample: perSample}
			t.sumFunctions(stacks, byProgram[program.Name])
			t.isMixed = t.looksMixed()
			teams = append(teams, t)
		}
		delete(byProgram, program.Name)
	}
	return teams
}

func teamOf(teams []*team, program string) *team {
	if at := slices.IndexFunc(teams, func(t *team) bool { return t.program == program }); at >= 0 {
		return teams[at]
	}
	return nil
}

func memberOf(of *profile.Member) member {
	m := member{Member: of, compute: of.Seconds[profile.StateCompute]}
	rest, lightest := m.compute, math.Inf(1)
	for _, seconds := range m.Functions {
		rest, lightest = rest-seconds, min(lightest, seconds)
	}
	m.unlisted = max(0, min(rest, lightest))
	return m
}

// heaviestFunction is an index of a frame, or -1.
func (m member) heaviestFunction() int {
	found := -1
	for index, seconds := range m.Functions {
		if most := m.Functions[found]; found < 0 || seconds > most || seconds == most && index < found {
			found = index
		}
	}
	return found
}

// peersAmong takes all of MPI's ranks, if there are any. Of other processes it leaves out launchers and helpers: those that hardly
// computed, and those that held little of the time unless they did the same work as the busiest.
func peersAmong(members []member) []member {
	const leastCompute, leastHeld = 0.02, 0.5
	if ranks := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !m.IsRank }); len(ranks) > 0 || len(members) == 0 {
		return ranks
	}
	busiest := members[0]
	for _, m := range members {
		if m.compute > busiest.compute {
			busiest = m
		}
	}
	work, held := busiest.heaviestFunction(), busiest.Seconds.Sum()
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool {
		isAlike := work >= 0 && m.Functions[work] > m.compute/4
		return m.compute <= leastCompute*busiest.compute || m.Seconds.Sum() < leastHeld*held && !isAlike
	})
}

// sumFunctions starts from the program's stacks, and takes away what processes outside the team are known to have had.
func (t *team) sumFunctions(stacks []stack, all []member) {
	t.indexes, t.functions = map[profile.Frame]int{}, map[profile.Frame]float64{}
	for _, s := range stacks {
		if s.Program == t.program && s.State == profile.StateCompute && len(s.frames) > 0 {
			t.functions[s.frames[0].Whole()] += s.seconds
		}
	}
	peers, outside := map[*profile.Member]bool{}, map[int]float64{}
	for _, m := range t.members {
		peers[m.Member] = true
	}
	for _, m := range all {
		for index, seconds := range m.Functions {
			if peers[m.Member] {
				seconds = 0
			}
			outside[index] += seconds
		}
	}
	for index, seconds := range outside {
		t.indexes[t.frames[index]] = index
		t.functions[t.frames[index]] -= seconds
	}
}
