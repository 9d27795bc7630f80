package rig

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// MoreMPIsVariable names a folder of conda environments to test instead of Debian's two MPIs.
const MoreMPIsVariable = "COMMPROF_TEST_MPIS"

// MPI is an installed library and its tools.
type MPI struct {
	Name        string
	Library     string // how the report's name for it starts
	Standard    int    // 31 for MPI 3.1
	C, CXX      []string
	Fortran     []string // empty if it has no Fortran bindings that gfortran can use
	Link        []string // what a plain compiler needs after the sources
	Launcher    []string
	Environment []string
	CannotDo    map[string]string // tests that the library fails without any profiler, and why
	NoMPIF08    bool
}

func openMPIEnvironment() []string {
	return []string{
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_mpi_yield_when_idle=1",
		"OMPI_MCA_pml=ob1", "OMPI_MCA_mtl=^ofi,psm,psm2", "OMPI_MCA_btl=^openib,ofi,uct",
		"OMPI_MCA_osc=^ucx", "OMPI_MCA_btl_tcp_if_include=lo",
		"OMPI_MCA_odls_base_sigkill_timeout=0", "OMPI_CC=gcc", "OMPI_CXX=g++", "OMPI_FC=gfortran",
	}
}

// OpenMPI is Debian's.
func OpenMPI() MPI {
	return MPI{
		Name: "openmpi", Library: "Open MPI v4", Standard: 31,
		C: []string{"mpicc.openmpi"}, CXX: []string{"mpicxx.openmpi"}, Fortran: []string{"mpif90.openmpi"},
		Launcher: []string{"mpirun.openmpi", "--oversubscribe", "--bind-to", "none"}, Environment: openMPIEnvironment(),
	}
}

// MPICH is Debian's.
func MPICH() MPI {
	return MPI{
		Name: "mpich", Library: "MPICH 4", Standard: 40,
		C: []string{"mpicc.mpich"}, CXX: []string{"mpicxx.mpich"}, Fortran: []string{"mpif90.mpich"},
		Launcher: []string{"mpirun.mpich"}, Environment: []string{"UCX_LOG_LEVEL=error"},
		CannotDo: map[string]string{"TestSpawnedWorldsStayApart": "its UCX device cannot spawn"},
	}
}

// MPIs returns the libraries under test.
func MPIs() []MPI {
	root := os.Getenv(MoreMPIsVariable)
	if root == "" {
		return []MPI{OpenMPI(), MPICH()}
	}
	from := func(name, folder, library string, standard int, environment ...string) MPI {
		prefix := filepath.Join(root, folder)
		compiler := func(name string) []string { return []string{prefix + "/bin/" + name, "-Wl,-rpath," + prefix + "/lib"} }
		return MPI{
			Name: name, Library: library, Standard: standard,
			C: compiler("mpicc"), CXX: compiler("mpicxx"), Fortran: compiler("mpif90"), Launcher: []string{prefix + "/bin/mpiexec"},
			Environment: append(environment, "MPICH_CC=gcc", "MPICH_CXX=g++", "MPICH_FC=gfortran", "UCX_LOG_LEVEL=error",
				"PATH="+os.Getenv("PATH")+":"+prefix+"/bin"),
		}
	}
	openMPI := from("openmpi5", "openmpi", "Open MPI v5", 31, openMPIEnvironment()...)
	openMPI.Launcher = append(openMPI.Launcher, OpenMPI().Launcher[1:]...)
	abi := from("standard-abi", "mpich", "MPICH 5", 50)
	abi.C[0], abi.CXX[0], abi.Fortran = abi.C[0]+"_abi", abi.CXX[0]+"_abi", nil
	mvapich := from("mvapich", "mvapich", "MVAPICH", 41)
	mvapich.C = append(mvapich.C, "-DWITHOUT_DIST_GRAPH_CREATE")

	// conda-forge has only Intel MPI's run-time. It shares MPICH's ABI, so programs are built with Debian's headers.
	prefix := filepath.Join(root, "intel")
	intel := from("intel", "intel", "Intel(R) MPI", 40, "I_MPI_ROOT="+prefix, "I_MPI_FABRICS=shm:ofi", "FI_PROVIDER=tcp",
		"FI_PROVIDER_PATH="+prefix+"/lib", "I_MPI_WAIT_MODE=0", "I_MPI_PIN=off", "I_MPI_SPAWN=on")
	intel.CannotDo = map[string]string{"TestSessions/mixed": "it refuses MPI_Init after MPI_Session_init"}
	const headers = "-I/usr/include/x86_64-linux-gnu/mpich"
	intel.C, intel.CXX, intel.Fortran = []string{"gcc", headers},
		[]string{"g++", headers, "-DMPICH_SKIP_MPICXX"}, []string{"gfortran", headers}
	intel.Link, intel.NoMPIF08 = []string{"-L" + prefix + "/lib", "-Wl,-rpath," + prefix + "/lib", "-lmpifort", "-lmpi"}, true

	mpich := from("mpich5", "mpich", "MPICH 5", 50)
	mpich.Environment = append(mpich.Environment, "MPICH_FC="+root+"/mpich/bin/gfortran") // Debian's cannot read its modules
	return []MPI{openMPI, mpich, abi, mvapich, intel}
}

// EachMPI runs a test once for each library, in a fresh folder.
func EachMPI(t *testing.T, test func(t *testing.T, mpi MPI, shell Shell)) {
	for _, mpi := range MPIs() {
		t.Run(mpi.Name, func(t *testing.T) {
			for name, why := range mpi.CannotDo {
				if strings.HasPrefix(t.Name(), name+"/") {
					t.Skipf("%s fails this without any profiler: %s", mpi.Name, why)
				}
			}
			test(t, mpi, NewShell(t, mpi.Environment...))
		})
	}
}

// Build compiles C with debug data, and returns the output's path.
func (m MPI) Build(shell Shell, output string, arguments ...string) string {
	shell.T.Helper()
	shell.Must(slices.Concat(m.C, []string{"-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-o", output}, arguments, m.Link)...)
	return filepath.Join(shell.Folder, output)
}

// Launch returns the words that start a command on some ranks.
func (m MPI) Launch(ranks int, command ...string) []string {
	return slices.Concat(m.Launcher, []string{"-n", strconv.Itoa(ranks)}, command)
}
