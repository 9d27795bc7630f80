package launcher

import (
	"os"
	"strings"
	"testing"
)

func inFolderWithPrograms(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"app", "node", "hosts"} {
		if err := os.WriteFile(name, nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEachProgramIsWrapped(t *testing.T) {
	inFolderWithPrograms(t)
	for _, want := range []string{
		"srun W ./app -n ./node",
		"time srun -N2 -n 4 -p node --mpi=pmix --task-prolog ./hosts --exclusive W ./app",
		"mpirun --map-by node --mca btl self,tcp -x A --hostfile ./hosts --unheard-of W ./app",
		"mpiexec.hydra -genv A node -genv B=1 -n 1 W ./app x : -n 2 W ./node",
		"./app srun", "sh -c mpirun", "srun --multi-prog ./hosts", "mpirun -n 2 ./absent", "mpirun -n", "mpirun --mca a",
	} {
		got, found := Line(strings.Fields(strings.ReplaceAll(want, "W ", ""))).Wrapped("W")
		if got.String() != want || found != strings.Contains(want, "W ") {
			t.Errorf("got %s (%v), want %s", got, found, want)
		}
	}
	if got, _ := (Line{"mpirun", "--oversubscribe", "app"}).Wrapped("W"); got.String() != "mpirun --oversubscribe W ./app" {
		t.Error(got)
	}
}

func TestVariablesReachEveryRank(t *testing.T) {
	inFolderWithPrograms(t)
	for _, test := range []struct{ line, environment, want string }{
		{"srun ./app --export=NONE", "", ""},
		{"srun --export=ALL,X=1 ./app", "", ""},
		{"./app", "", ""},
		{"srun ./app", "SLURM_EXPORT_ENV=NONE", "srun --export=OMPI_MCA_a,UCX_B ./app"},
		{"srun --export X,UCX_B=0 ./app", "", "srun --export X,OMPI_MCA_a,UCX_B ./app"},
		{"srun --export=ALL,UCX_B=0 ./app", "SLURM_EXPORT_ENV=NONE", "srun --export=ALL ./app"},
		{"env UCX_B=0 srun ./app", "", "env UCX_B=2 srun ./app"},
		{"mpirun -n 1 ./app : -n 1 ./app", "", "mpirun -x UCX_B -n 1 ./app : -x UCX_B -n 1 ./app"},
		{"mpirun -x UCX_B=0 --mca a 0 ./app a 0", "", "mpirun -x UCX_B=2 --mca a 1 ./app a 0"},
		{"mpirun --mca mca_base_env_list X ./app", "", "mpirun --mca mca_base_env_list 'X;UCX_B' ./app"},
		{"mpirun ./app", "OMPI_MCA_mca_base_env_list=X", "mpirun --mca mca_base_env_list 'X;UCX_B' ./app"},
		{"mpiexec ./app", "", ""},
		{"mpiexec -genvnone -genv UCX_B 0 ./app", "", "mpiexec -genv OMPI_MCA_a 1 -genvnone -genv UCX_B 2 ./app"},
	} {
		name, value, _ := strings.Cut(test.environment, "=")
		site := Site{Getenv: func(asked string) string {
			return map[string]string{name: value}[asked]
		}, OpenMPI: strings.HasPrefix(test.line, "mpirun"), OtherNodes: true}
		got := Line(strings.Fields(test.line)).Carrying(map[string]string{"OMPI_MCA_a": "1", "UCX_B": "2"}, site).String()
		if got != test.want && (test.want != "" || got != test.line) {
			t.Errorf("%s became %s", test.line, got)
		}
	}
}
