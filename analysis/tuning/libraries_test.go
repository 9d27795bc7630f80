package tuning

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"commprof/local/mpit"
	"commprof/test/rig"
)

func listed(shell rig.Shell, mpi rig.MPI, program string) (name string, values map[string]string) {
	var listing mpit.Listing
	output := shell.Must(append([]string{rig.Commprof(), "mpit", "--format", "json", "--"}, mpi.Launch(1, program)...)...)
	if err := json.Unmarshal([]byte(output), &listing); err != nil {
		shell.T.Fatal(err)
	}
	return listing.Library, listing.Values()
}

// Each launch forces one algorithm of every collective. MPI_T shows whether the library took its name,
// and a program with an operation that is not commutative whether its results are still right.
func TestEveryAlgorithmExistsAndIsRight(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		t.Parallel()
		if !strings.HasPrefix(mpi.Library, OpenMPI) && !strings.HasPrefix(mpi.Library, "MPICH") {
			t.Skip("only Open MPI and MPICH can be tuned")
		}
		program := mpi.Build(shell, "ordered", rig.App("ordered.c"))
		name, controls := listed(shell, mpi, program)
		known, err := libraryNamed(name)
		if err != nil {
			t.Fatal(err)
		}
		for turn := 0; ; turn++ {
			var forced, environment []string
			for call, choices := range known.Collectives.Calls {
				if _, hasMore := controls[choices.MoreIf]; hasMore {
					choices.Algorithms = slices.Concat(choices.Algorithms, choices.More)
				} else if choices.MoreIf != "" && mpi.Standard >= 50 {
					t.Errorf("%s lacks %s", name, choices.MoreIf)
				}
				if variable := forCall(known.Collectives.Variable, call); turn < len(choices.Algorithms) {
					forced, environment = append(forced, variable), append(environment, known.Prefix+variable+"="+choices.Algorithms[turn])
				}
				for _, with := range known.Collectives.With {
					if _, isListed := controls[forCall(with.Variable, call)]; !isListed {
						t.Fatalf("%s lacks %s", name, forCall(with.Variable, call))
					}
				}
			}
			if forced == nil {
				return
			}
			for _, with := range known.Collectives.With {
				for call := range known.Collectives.Calls {
					environment = append(environment, known.Prefix+forCall(with.Variable, call)+"="+with.Value)
				}
			}
			if ran := shell.With(environment...).Run(mpi.Launch(5, program)...); ran.Status != 0 || ran.Stdout != "" {
				t.Errorf("with %v, these are wrong:\n%s%s", environment[:len(forced)], ran.Stdout, ran.Stderr)
			}
			_, now := listed(shell.With(environment...), mpi, program)
			for i, variable := range forced {
				if now[variable] == controls[variable] {
					t.Errorf("%s ignores %s", name, environment[i])
				}
			}
		}
	})
}
