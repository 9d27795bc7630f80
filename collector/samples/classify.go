package samples

import (
	"slices"
	"strings"

	"commprof/collector/symbols"
	"commprof/profile"
)

// classify finds MPI calls, whose own frames give way to one with the call's name, and waiting in a threads' runtime.
func (s *sampler) classify(t *trail, isRank bool) {
	for i, outer := range slices.Backward(t.steps) {
		if outer.native == nil || outer.kind() != profile.ModuleMPI {
			continue
		}
		if made := s.mpiCall(outer.native); made != nil {
			callers := t.steps[i+1:]
			for len(callers) > 0 && callers[0].kind() == profile.ModuleMPI { // a binding's, or the probe's around one
				callers = callers[1:]
			}
			t.steps = append([]step{{named: made}}, callers...)
			if traits := profile.TraitsOf(made.Function); traits.StartsMPI || traits.EndsMPI {
				t.kind.State = profile.StateMPIStartup
			} else if traits.Family != "" {
				t.kind.State = profile.StateMPI
			}
			return
		}
	}
	// The C library only does what its caller asks, such as yielding the CPU.
	at := slices.IndexFunc(t.steps, func(inner step) bool { return inner.kind() != profile.ModuleSystem })
	switch {
	case at < 0:
	case t.steps[at].kind() == profile.ModuleOpenMP, isPoolWaiting(t, at):
		t.kind.State = profile.StateThreadWait
	case t.steps[at].kind() == profile.ModuleMPI && isRank && t.kind.Cut != "":
		t.kind.State = profile.StateMPI
	}
}

// isPoolWaiting knows the loops in which OpenBLAS's threads spin. They have no names in a stripped library, but call sched_yield.
func isPoolWaiting(t *trail, at int) bool {
	if t.steps[at].kind() != profile.ModuleBLAS || t.steps[at].native == nil {
		return false
	}
	return strings.HasSuffix(t.steps[0].native.Symbol, "sched_yield") ||
		at == 0 && slices.Contains([]string{"blas_thread_server", "exec_blas_async_wait"}, t.steps[0].native.Symbol)
}

// mpiCall returns a frame for the MPI function that a place is in, or nil if it is in none.
func (s *sampler) mpiCall(place *symbols.Location) *profile.Frame {
	const mostKnown = 4096
	made, isKnown := s.mpiCalls[place.Symbol]
	if !isKnown {
		if len(s.mpiCalls) == mostKnown {
			clear(s.mpiCalls)
		}
		if name := callName(place.Symbol); name != "" {
			made = &profile.Frame{Function: name, Module: profile.Module{Kind: profile.ModuleMPI, Library: "MPI"}}
		}
		s.mpiCalls[place.Symbol] = made
	}
	return made
}

// callName gives C's name for a function of any binding, or of the probe: MPI_Allreduce for pmpi_allreduce_f08_ and wrap_allreduce.
func callName(symbol string) string {
	symbol, _, _ = strings.Cut(strings.ToLower(symbol), ".")
	for _, prefix := range []string{"mpi_", "pmpi_", "wrap_"} {
		if name, found := strings.CutPrefix(symbol, prefix); found && len(name) > 1 {
			name, _, _ = strings.Cut(strings.TrimRight(name, "_"), "_f08")
			name = strings.TrimSuffix(name, "_c") // for large counts
			if name != "" {
				return "MPI_" + strings.ToUpper(name[:1]) + name[1:]
			}
		}
	}
	return ""
}
