package probe_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/summary"
	"commprof/test/rig"
)

// kernelTraffic is what kernel.c and kernel.F90 each do on 2 ranks, for some number of exchanges.
func kernelTraffic(exchanges uint64) rig.Traffic {
	traffic := rig.NewTraffic()
	for name, bytes := range map[string]uint64{
		"Comm_split": 0, "Irecv": 0, "Send": 20, "Wait": 0, "Send_init": 0, "Recv_init": 0, "Startall": 12, "Waitall": 0,
		"Allreduce": 8, "Allgather": 16, "Alltoallw": 12, "Iprobe": 0, "File_open": 0, "File_write": 24, "File_close": 0,
		"Barrier": 0, "Comm_free": 0,
	} {
		traffic.Calls["MPI_"+name] = rig.Amount{Count: 2 * exchanges, Bytes: 2 * exchanges * bytes}
	}
	traffic.Calls["MPI_Request_free"] = rig.Amount{Count: 4 * exchanges}
	traffic.Calls["MPI_Init"], traffic.Calls["MPI_Finalize"] = rig.Amount{Count: 2}, rig.Amount{Count: 2}
	each := rig.Amount{Count: 2 * exchanges, Bytes: 32 * exchanges}
	traffic.Matrix = map[[2]int]rig.Amount{{0, 1}: each, {1, 0}: each}
	return traffic
}

// lineOf finds a text in a test program, so that tests hold no line numbers.
func lineOf(t *testing.T, source, text string) int {
	t.Helper()
	content, err := os.ReadFile(rig.App(source))
	before, _, found := strings.Cut(string(content), text)
	if err != nil || !found {
		t.Fatalf("%q is not in %s: %v", text, source, err)
	}
	return strings.Count(before, "\n") + 1
}

func checkPlace(t *testing.T, places []summary.Place, function, source, text string) {
	t.Helper()
	line := lineOf(t, source, text)
	if !slices.ContainsFunc(places, func(place summary.Place) bool {
		return place.Function == function && filepath.Base(place.File) == source && place.Line == line
	}) {
		t.Errorf("want %s at %s:%d among %+v", function, source, line, places)
	}
}

func checkBinding(t *testing.T, report rig.Report, binding string) {
	t.Helper()
	if got := report.Worlds[0].Bindings; !slices.Equal(got, []string{binding}) {
		t.Errorf("the bindings are %q, want %q", got, binding)
	}
}

func sitesOf(report rig.Report, call string) (places []summary.Place) {
	for _, site := range report.Worlds[0].Sites {
		if site.Call == call {
			places = append(places, site.Place)
		}
	}
	return places
}

func callersOf(report rig.Report, through string) (places []summary.Place) {
	for _, caller := range report.Worlds[0].Callers {
		if caller.Through == through {
			places = append(places, caller.Place)
		}
	}
	return places
}

func TestCAndCXX(t *testing.T) {
	for _, language := range []string{"c", "c++"} {
		t.Run(language, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				compiler := map[string][]string{"c": mpi.C, "c++": mpi.CXX}[language]
				shell.Must(slices.Concat(compiler, []string{"-g", "-O2", "-o", "app", "-x", language, rig.App("kernel.c"), "-x", "none"},
					mpi.Link)...)
				report := profile(shell, mpi.Launch(2, "./app")...)
				rig.CheckExact(t, report, kernelTraffic(1))
				checkBinding(t, report, "C")
				checkPlace(t, sitesOf(report, "MPI_Send"), "exchange_in_c", "kernel.c", "MPI_Send(")
			})
		})
	}
}

func fortran(t *testing.T, mpi rig.MPI, shell rig.Shell, binding string, arguments ...string) {
	t.Helper()
	if len(mpi.Fortran) == 0 || binding == "USE_MPI_F08" && mpi.NoMPIF08 {
		t.Skip("this library has no such binding for gfortran")
	}
	shell.Must(slices.Concat(mpi.Fortran, []string{
		"-g", "-w", "-fallow-argument-mismatch", "-ffree-line-length-none", "-D" + binding, "-o", "app",
	}, arguments, mpi.Link)...)
}

func TestFortran(t *testing.T) {
	for _, binding := range []string{"MPIF_H", "USE_MPI", "USE_MPI_F08"} {
		t.Run(binding, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				fortran(t, mpi, shell, binding, rig.App("kernel.F90"))
				report := profile(shell, mpi.Launch(2, "./app")...)
				rig.CheckExact(t, report, kernelTraffic(1))
				checkBinding(t, report, map[bool]string{false: "Fortran", true: "Fortran 2008"}[binding == "USE_MPI_F08"])
				checkPlace(t, sitesOf(report, "MPI_Send"), "exchange_in_fortran", "kernel.F90", "call MPI_Send(")
				if site := sitesOf(report, "MPI_Init")[0]; site.Function != "main program" {
					t.Errorf("MPI_Init was called from %+v", site)
				}
			})
		})
	}
}

func TestMixedLanguages(t *testing.T) {
	for starter, roles := range map[string][2]string{"C": {"-DMIXED", "-DLIBRARY"}, "Fortran": {"-DLIBRARY", "-DMIXED"}} {
		t.Run("started in "+starter, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				binding := map[bool]string{false: "USE_MPI_F08", true: "USE_MPI"}[mpi.NoMPIF08]
				fortran(t, mpi, shell, binding, roles[1], rig.App("kernel.F90"),
					mpi.Build(shell, "c.o", "-c", roles[0], rig.App("kernel.c")))
				rig.CheckExact(t, profile(shell, mpi.Launch(2, "./app")...), kernelTraffic(2))
			})
		})
	}
}

func TestPythonIsTracedToItsLines(t *testing.T) {
	mpi := rig.OpenMPI() // Debian's mpi4py is built for it
	report := profile(rig.NewShell(t, mpi.Environment...), mpi.Launch(2, "/usr/bin/python3", "-B", rig.App("script.py"))...)
	if sites := sitesOf(report, "MPI_Barrier"); len(sites) != 1 || sites[0].Function != "mpi4py" {
		t.Errorf("the barrier is called from %+v", sites)
	}
	want := rig.NewTraffic()
	want.Calls = map[string]rig.Amount{
		"MPI_Init_thread": {Count: 2}, "MPI_Sendrecv": {Count: 2, Bytes: 2468}, "MPI_Barrier": {Count: 2}, "MPI_Finalize": {Count: 2},
	}
	want.Matrix = map[[2]int]rig.Amount{{0, 1}: {Count: 1, Bytes: 1234}, {1, 0}: {Count: 1, Bytes: 1234}}
	rig.CheckExact(t, report, want)
	checkBinding(t, report, "Python")
	checkPlace(t, callersOf(report, "MPI_Barrier"), "relax", "script.py", "world.Barrier()")
}

func TestTimeInALibraryIsTracedToWhoAsked(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		library := mpi.Build(shell, "libsolver.so", "-shared", "-fPIC", rig.App("solver.c"))
		report := profile(shell, mpi.Launch(2, mpi.Build(shell, "app", "-O2", rig.App("solver_user.c"), library))...)
		checkPlace(t, sitesOf(report, "MPI_Barrier"), "solver_solve", "solver.c", "MPI_Barrier(")
		checkPlace(t, callersOf(report, "solver_solve"), "predict", "solver_user.c", "int predict(")
		checkPlace(t, callersOf(report, "solver_solve"), "correct", "solver_user.c", "int correct(")
		rig.CheckContains(t, shell.Must("cat", "out/report.txt"), "Who asked", "in predict solver_solve")
	})
}

func TestLocallyLoadedMPIIsCounted(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		library := mpi.Build(shell, "libsolver.so", "-shared", "-fPIC", rig.App("solver.c"))
		shell.Must("cc", "-o", "host", rig.App("host.c"), "-ldl")
		want := startAndEnd(2, "MPI_Barrier")
		rig.CheckExact(t, profile(shell, mpi.Launch(2, "./host", library, "solver_run")...), want)
	})
}

func TestSitesWithoutSymbolsAreNotGuessed(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	app := mpi.Build(shell, "ring", "-s", rig.App("ring.c"))
	if site := sitesOf(profile(shell, app), "MPI_Send")[0]; !strings.HasPrefix(site.Function, "ring+0x") || site.File != "" {
		t.Errorf("a stripped program's site is %+v", site)
	}

	// The program is replaced while it runs, as by a rebuild, and there is nowhere to copy it to.
	mpi.Build(shell, "ring", rig.App("ring.c"))
	mpi.Build(shell, "rebuilt", "-O2", rig.App("ring.c"))
	script := `./ring hang >started & while [ ! -s started ]; do sleep 0.05; done; mv rebuilt ring; kill -KILL $!`
	report := profile(shell.With("TMPDIR=/nowhere"), "sh", "-c", script)
	rig.CheckExplains(t, report, "rebuilt or replaced")
	if site := sitesOf(report, "MPI_Send")[0]; site.Line != 0 {
		t.Errorf("a line came from the wrong build: %+v", site)
	}
}

func TestFortranHabits(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		fortran(t, mpi, shell, "USE_MPI", rig.App("habits.F90"))
		want := rig.NewTraffic()
		for _, name := range []string{"Init", "Win_allocate", "Win_free", "Comm_dup", "Comm_split", "Finalize"} {
			want.Calls["MPI_"+name] = rig.Amount{Count: 2}
		}
		rig.CheckExact(t, profile(shell, mpi.Launch(2, "./app")...), want)
	})
}

// Python extensions bring their own MPIs and stubs into one process.
func TestEachCallerReachesItsOwnMPI(t *testing.T) {
	mpi, other := rig.OpenMPI(), rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	mpi.Build(shell, "used.so", "-shared", "-fPIC", rig.App("solver.c"))
	other.Build(shell, "unused.so", "-shared", "-fPIC", rig.App("solver.c"))
	shell.Must("cc", "-shared", "-fPIC", "-o", "stub.so", rig.App("serial_stub.c"))
	actions := `load:./unused.so load:./stub.so call:./stub.so:stub_run unload:./stub.so load:./stub.so call:./stub.so:stub_run
		load:./used.so call:./used.so:solver_run call:./stub.so:stub_run`
	want := startAndEnd(2, "MPI_Barrier")
	python := []string{"/usr/bin/python3", "-B", rig.App("scopes.py")}
	rig.CheckExact(t, sameAsBaseline(shell, mpi.Launch(2, slices.Concat(python, strings.Fields(actions))...)...), want)

	// The solver is linked to the stub, but the module that loads it puts the real MPI first.
	shell.Must("cc", "-shared", "-fPIC", "-o", "inner.so",
		mpi.Build(shell, "solver.o", "-c", "-fPIC", rig.App("solver.c")), shell.Folder+"/stub.so")
	mpi.Build(shell, "module.so", "-shared", "-Wl,--no-as-needed", shell.Folder+"/inner.so")
	rig.CheckExact(t, sameAsBaseline(shell, mpi.Launch(2, append(python, "load:./module.so", "call:./module.so:solver_run")...)...), want)
}

// The loader's choice stands whenever and however it is made: by a tail call, late, or where another library lay.
func TestStubsAreNeverTakenForMPI(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	mpi.Build(shell, "used.so", "-O2", "-shared", "-fPIC", rig.App("solver.c"))
	shell.Must("cc", "-shared", "-fPIC", "-o", "stub.so", rig.App("serial_stub.c"))
	user := shell.Write("user.c", "int MPI_Barrier(void);\nint run(void) { return MPI_Barrier(); }\n")
	shell.Must("cc", "-O2", "-shared", "-fPIC", "-o", "user.so", user, shell.Folder+"/stub.so")
	want := startAndEnd(2, "MPI_Barrier")
	actions := `load:./used.so load:./user.so call:./user.so:run call:./used.so:solver_run call:./user.so:run
		unload:./user.so gone:./stub.so unload:./used.so gone:./used.so load:./user.so call:./user.so:run`
	python := []string{"/usr/bin/python3", "-B", rig.App("scopes.py")}
	rig.CheckExact(t, sameAsBaseline(shell, mpi.Launch(2, append(python, strings.Fields(actions)...)...)...), want)
}

func TestEightByteFortranIntegers(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		layer := mpi.Build(shell, "liblayer.so", "-shared", "-fPIC", rig.App("wide_layer.c"))
		report := profile(shell, mpi.Launch(2, mpi.Build(shell, "app", "-DPROGRAM", rig.App("wide_layer.c"), layer))...)
		rig.CheckExact(t, report, shell.Expected())
		checkPlace(t, sitesOf(report, "MPI_Alltoallv"), "main", "wide_layer.c", "mpi_alltoallv_(out")
	})
}

func TestIntelsEightByteFortranIntegers(t *testing.T) {
	at := slices.IndexFunc(rig.MPIs(), func(mpi rig.MPI) bool { return mpi.Name == "intel" })
	if at < 0 {
		t.Skip("`make test-mpis` fetches Intel MPI")
	}
	mpi := rig.MPIs()[at]
	shell := rig.NewShell(t, mpi.Environment...)
	fortran(t, mpi, shell, "MPIF_H", "-fdefault-integer-8", shell.Write("wide.f90", `integer error, out(6), in(6)
		integer, parameter :: world = int(z'44000000'), integer8 = int(z'4c000831')
		call MPI_Init(error)
		call MPI_Alltoallv(out, [3, 3], [0, 3], integer8, in, [3, 3], [0, 3], integer8, world, error)
		call MPI_Finalize(error)
		end`), "-lmpi_ilp64")
	want := startAndEnd(2)
	want.Calls["MPI_Alltoallv"] = rig.Amount{Count: 2, Bytes: 96}
	rig.CheckExact(t, profile(shell, mpi.Launch(2, "./app")...), want)
}

// Open MPI's bindings answer these by themselves.
func TestFortranWaitsForNothing(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		fortran(t, mpi, shell, "MPIF_H", shell.Write("none.f90", `include 'mpif.h'
			integer requests(1), error
			call MPI_Init(error)
			call MPI_Waitall(0, requests, MPI_STATUSES_IGNORE, error)
			call MPI_Finalize(error)
			end`))
		want := startAndEnd(1, "MPI_Waitall")
		rig.CheckExact(t, profile(shell, mpi.Launch(1, "./app")...), want)
	})
}

func TestOtherFortranNames(t *testing.T) {
	for _, flag := range []string{"-fno-underscoring", "-fsecond-underscore"} {
		mpi := rig.OpenMPI()
		shell := rig.NewShell(t, mpi.Environment...)
		fortran(t, mpi, shell, "MPIF_H", flag, shell.Write("names.f90", `include 'mpif.h'
			integer data(3), error
			call MPI_Init(error)
			call MPI_Bcast(data, 3, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
			call MPI_Finalize(error)
			end`))
		report := profile(shell, mpi.Launch(2, "./app")...)
		checkBinding(t, report, "Fortran")
		if got := rig.TrafficOf(report.Worlds[0]).Calls["MPI_Bcast"]; got != (rig.Amount{Count: 2, Bytes: 12}) ||
			sitesOf(report, "MPI_Bcast")[0].Line != 4 {
			t.Errorf("%s: %+v at %+v", flag, got, sitesOf(report, "MPI_Bcast"))
		}
	}
}
