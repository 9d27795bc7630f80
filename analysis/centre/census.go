package centre

import (
	"cmp"
	"slices"

	"commprof/internal/stats"
)

type useSums struct {
	jobs, calls          uint64
	coreSeconds, seconds float64
	users                table[uint32, struct{}]
}

func (u *useSums) add(r *Record) *useSums {
	u.jobs, u.coreSeconds = u.jobs+1, u.coreSeconds+r.CoreSeconds
	u.users.at(r.UID)
	return u
}

func (t *Tally) addToCensus(r *Record) {
	t.mpiCoreSeconds += r.CoreSeconds
	for _, function := range r.Details.Functions {
		sums := t.functions.at(function.Name).add(r)
		sums.calls, sums.seconds = sums.calls+function.Calls, sums.seconds+function.Seconds
	}
	for _, library := range r.Details.Libraries {
		t.libraries.at(library).add(r)
	}
	for _, binding := range r.Details.Bindings {
		t.bindings.at(binding).add(r)
	}
}

func (t *Tally) uses(sums table[string, useSums]) []Use {
	uses := make([]Use, 0, len(sums))
	for name, sum := range sums {
		uses = append(uses, Use{name, sum.jobs, len(sum.users), hours(sum.coreSeconds), stats.ShareOf(sum.coreSeconds, t.mpiCoreSeconds)})
	}
	slices.SortFunc(uses, func(a, b Use) int {
		return cmp.Or(cmp.Compare(b.CoreHours, a.CoreHours),
			cmp.Compare(sums[b.Name].seconds, sums[a.Name].seconds), cmp.Compare(a.Name, b.Name))
	})
	return uses
}

func (t *Tally) functionUses() []FunctionUse {
	functions := make([]FunctionUse, 0, len(t.functions))
	for _, use := range t.uses(t.functions) {
		sum := t.functions[use.Name]
		functions = append(functions, FunctionUse{use, sum.calls, hours(sum.seconds)})
	}
	return functions
}
