package samples

import "commprof/profile"

// Ranks is what the samples add to the probe's figures, for the findings.
type Ranks struct {
	members map[rankKey]profile.Member
	scripts map[string]Place
}

type rankKey struct {
	node string
	rank int
}

func ranksOf(s profile.Samples, stacks []stack) Ranks {
	r := Ranks{members: map[rankKey]profile.Member{}, scripts: map[string]Place{}}
	for _, member := range s.Members {
		key := rankKey{member.Node, member.Number}
		if heaviest := r.members[key]; member.IsRank && member.Seconds.Sum() > heaviest.Seconds.Sum() {
			r.members[key] = member
		}
	}
	type scriptCall struct {
		call string
		line Place
	}
	for _, g := range groupBy(stacks, func(s stack) (scriptCall, bool) {
		if s.State != profile.StateMPI || s.line() < 1 || s.frames[s.line()].Module.Kind != profile.ModuleScript {
			return scriptCall{}, false
		}
		return scriptCall{s.frames[0].Function, s.place(s.line())}, true
	}) {
		if _, hasHeavier := r.scripts[g.key.call]; !hasHeavier {
			r.scripts[g.key.call] = g.key.line
		}
	}
	return r
}

// Of returns a rank's samples, summed over the runs of its heaviest program.
func (r Ranks) Of(node string, rank int) (member profile.Member, isSampled bool) {
	member, isSampled = r.members[rankKey{node, rank}]
	return member, isSampled
}

// ScriptLine is the line of Python that spent longest in an MPI function.
func (r Ranks) ScriptLine(call string) (line Place, found bool) {
	line, found = r.scripts[call]
	return line, found
}
