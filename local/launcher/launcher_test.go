package launcher

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func compile(t *testing.T, source string, arguments ...string) {
	t.Helper()
	compiler := exec.CommandContext(t.Context(), "cc", append([]string{"-xc", "-", "-xnone"}, arguments...)...)
	compiler.Stdin = strings.NewReader(source)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestAProgramsMPIIsFoundAmongItsLayers(t *testing.T) {
	for library, layer := range map[string]string{
		"mpi_gnu_91": "mpifort_gnu_91", "mpi_nvidia": "mpi_gtl_cuda",
		"mpi_amd": "mpi_gtl_hsa", "mpich_gnu_51": "mpichf90", "mpi": "mpi_mpifh",
	} {
		folder := t.TempDir()
		t.Chdir(folder)
		compile(t, "int PMPI_Init(void) { return 0; }", "-shared", "-fPIC", "-o", "lib"+library+".so")
		compile(t, "int PMPI_Init(void); int layer(void) { return PMPI_Init(); }", "-shared", "-fPIC", "-o", "lib"+layer+".so")
		compile(t, "int main(void) { return 0; }", "-o", "app", "-L.", "-Wl,--no-as-needed,-rpath,"+folder, "-l"+layer, "-l"+library)
		rest, got := WithoutProgram(t.Context(), []string{"srun", "-n2", "./app"})
		if got != filepath.Join(folder, "lib"+library+".so") || len(rest) != 2 {
			t.Errorf("%s: got %q after %q", library, got, rest)
		}
	}
}

func TestLibrariesOfAnyVersionAndOfCraysModuleAreTried(t *testing.T) {
	root := t.TempDir()
	t.Setenv("CRAY_MPICH_DIR", filepath.Join(root, "cray"))
	want := []string{filepath.Join(root, "lib/libmpi.so.80"), filepath.Join(root, "cray/lib/libmpich.so")}
	for _, path := range append([]string{filepath.Join(root, "lib/libopen_mpi.so.0")}, want...) {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got := Libraries(filepath.Join(root, "bin/mpiexec"), ""); !slices.Equal(got[:2], want) {
		t.Errorf("got %q, want %q first", got, want)
	}
}

// Open MPI 6 keeps its handles in libopen_mpi, and its libmpi need not have the number 40.
func TestTheStarterTakesTheLaunchersFamily(t *testing.T) {
	sources, err := filepath.Abs("../starter")
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	t.Chdir(folder)
	const mpi = "int puts(const char *); int MPI_Init(void) { return puts(FAMILY) < 0; } int MPI_Finalize(void) { return 0; }"
	compile(t, "", "-D_GNU_SOURCE", sources+"/main.c", sources+"/load.c", "-ldl", "-o", "starter")
	compile(t, "int ompi_mpi_comm_world;", "-shared", "-fPIC", "-o", "libopen_mpi.so")
	compile(t, mpi, `-DFAMILY="open"`, "-shared", "-fPIC", "-o", "libmpi.so.0", "-L.", "-Wl,--no-as-needed,-rpath,"+folder, "-lopen_mpi")
	compile(t, mpi, `-DFAMILY="mpich"`, "-shared", "-fPIC", "-o", "libmpich.so")
	for variable, want := range map[string]string{"OMPI_COMM_WORLD_RANK=0": "open\n", "PMI_RANK=0": "mpich\n"} {
		for _, files := range [][]string{{"./libmpi.so.0", "./libmpich.so"}, {"./libmpich.so", "./libmpi.so.0"}} {
			starter := exec.CommandContext(t.Context(), "./starter", files...)
			starter.Env = []string{variable}
			if got, err := starter.CombinedOutput(); err != nil || string(got) != want {
				t.Errorf("with %s and %q: %q, %v", variable, files, got, err)
			}
		}
	}
}
