package probe_test

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"commprof/test/rig"
)

func TestTheProbeLeavesNoTrace(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		launch := mpi.Launch(1, mpi.Build(shell, "app", rig.App("untouched.c"), "-lm"))
		want := shell.Must(launch...)
		for _, options := range []string{"trace", "papi=PAPI_TOT_INS+PAPI_L2_DCM+perf::TASK-CLOCK"} {
			shell.Must("sh", "-c", "rm -f expected-*")
			if got := shell.Must(append([]string{rig.Commprof(), "run", "-o", "out", "--with", options, "--"}, launch...)...); got != want {
				t.Errorf("without commprof:\n%s\nwith %s:\n%s", want, options, got)
			}
			rig.CheckExact(t, shell.Report("out"), shell.Expected())
		}
	})
}

// The system's libgcc_s, once loaded, would be taken for the plugin's own.
func TestAPluginGetsItsNewerLibgcc(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Must("cc", "-shared", "-fPIC", "-o", "libtiny.so", rig.App("tiny_mpi.c"))
	shell.Must("cc", "-shared", "-fPIC", "-DPROGRAM", "-o", "first.so", rig.App("tiny_mpi.c"), shell.Folder+"/libtiny.so")
	shell.Must("cc", "-shared", "-fPIC", "-nostdlib", "-Wl,-soname,libgcc_s.so.1",
		"-o", "libgcc_s.so.1", shell.Write("gcc.c", "int newer(void) { return 0; }\n"))
	shell.Must("cc", "-shared", "-fPIC", "-o", "plugin.so",
		shell.Write("plugin.c", "int newer(void);\nint run(void) { return newer(); }\n"), "./libgcc_s.so.1", "-Wl,-rpath,$ORIGIN")
	actions := strings.Fields("load:./first.so call:./first.so:tiny_run load:./plugin.so call:./plugin.so:run")
	rig.CheckExact(t, profile(shell, append([]string{"/usr/bin/python3", "-B", rig.App("scopes.py")}, actions...)...), tinyTraffic())
}

func TestValgrindHasNothingToSay(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "UCX_TLS=self")...)
	if _, err := exec.LookPath("valgrind"); err != nil {
		t.Skip("there is no Valgrind; `make test-all` installs it")
	}
	library := mpi.Build(shell, "libsolver.so", "-shared", "-fPIC", rig.App("solver.c"))
	report := sameAsBaseline(shell, "valgrind", "--quiet", mpi.Build(shell, "app", "-O2", rig.App("solver_user.c"), library))
	checkPlace(t, callersOf(report, "solver_solve"), "predict", "solver_user.c", "int predict(")
}

func openELF(t *testing.T, path string) *elf.File {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func dynamicNames(t *testing.T, path string) (imports, exports []string) {
	t.Helper()
	symbols, _ := openELF(t, path).DynamicSymbols()
	for _, symbol := range symbols {
		if symbol.Section == elf.SHN_UNDEF {
			imports = append(imports, symbol.Name)
		} else if elf.ST_BIND(symbol.Info) != elf.STB_LOCAL {
			exports = append(exports, symbol.Name)
		}
	}
	slices.Sort(exports)
	return imports, exports
}

func TestTheProbeNeedsNothingOfTheLoader(t *testing.T) {
	for path, machine := range map[string]elf.Machine{
		rig.Probe(): elf.EM_X86_64, rig.Path("build", "variants", "aarch64", "libcommprof.so"): elf.EM_AARCH64,
	} {
		file := openELF(t, path)
		libraries, _ := file.ImportedLibraries()
		runPath, _ := file.DynString(elf.DT_RUNPATH)
		rPath, _ := file.DynString(elf.DT_RPATH)
		imports, exports := dynamicNames(t, path)
		if needs := slices.Concat(libraries, runPath, rPath, imports); len(needs) > 0 ||
			file.Section(".go.buildinfo") != nil || file.Machine != machine {
			t.Errorf("%s needs %v, or has Go inside, or is for %v", path, needs, file.Machine)
		}
		if !slices.Equal(exports, []string{"__asan_default_options", "__gmon_start__", "commprof_begin", "commprof_end"}) {
			t.Errorf("%s exports %v", path, exports)
		}
		if slices.ContainsFunc(file.Progs, func(part *elf.Prog) bool { return part.Type == elf.PT_TLS }) {
			t.Errorf("%s has thread-local storage", path)
		}
	}
}

// namesInUse lists the probe's imports, and every other name of libc's that its file holds: as a function of its own,
// or as text to look up.
func namesInUse(t *testing.T, shell rig.Shell) []string {
	content, err := os.ReadFile(rig.Probe())
	if err != nil {
		t.Fatal(err)
	}
	words := map[string]bool{}
	for _, word := range regexp.MustCompile(`\w+`).FindAll(content, -1) {
		words[string(word)] = true
	}
	names, _ := dynamicNames(t, rig.Probe())
	_, libc := dynamicNames(t, strings.TrimSpace(shell.Must("cc", "-print-file-name=libc.so.6")))
	for _, name := range slices.Compact(libc) {
		if words[name] {
			names = append(names, name)
		}
	}
	return names
}

func tinyTraffic() rig.Traffic {
	traffic := startAndEnd(1)
	traffic.Calls["MPI_Send"] = rig.Amount{Count: 3, Bytes: 24}
	traffic.Matrix[[2]int{0, 0}] = traffic.Calls["MPI_Send"]
	return traffic
}

// A real MPI would trip over many of these names by itself, so the program has one that uses none.
func TestAProgramMayDefineAnyNameThatTheProbeUses(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Must("cc", "-shared", "-fPIC", "-o", "libtiny.so", rig.App("tiny_mpi.c"))
	shell.Must("cc", "-c", "-DPROGRAM", "-o", "main.o", rig.App("tiny_mpi.c"))
	// Those that programs are known to take stay on the list, whatever becomes of the probe.
	names := append(namesInUse(t, shell), "backtrace", "basename", "flock", "fnmatch", "realpath", "getenv", "environ")
	var tried []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		definition := shell.Write("own.s", fmt.Sprintf(".data\n.globl %s\n.type %[1]s, @object\n%[1]s: .fill 64, 1, 0xcc\n", name))
		link := []string{"cc", "-rdynamic", "-Wl,-z,noexecstack", "-o", "app", "main.o", definition, shell.Folder + "/libtiny.so"}
		if shell.Run(link...).Status != 0 || shell.Run("./app").Stdout != "3 sent\n" {
			continue // libc itself cannot do without it
		}
		tried = append(tried, name)
		result := shell.Run(rig.Commprof(), "run", "-o", "out", "--with", "trace,papi=PAPI_L2_DCM", "--", "./app")
		if report := shell.Report("out"); result.Stdout != "3 sent\n" || result.Status != 0 || len(report.Worlds) != 1 {
			t.Errorf("with its own %s: %+v", name, result)
		} else {
			rig.CheckExact(t, report, tinyTraffic())
		}
	}
	t.Log("tried", len(tried), tried)
	for _, name := range []string{"dl_iterate_phdr", "getauxval", "vsnprintf", "strcmp", "dlopen"} {
		if !slices.Contains(tried, name) {
			t.Errorf("%s was not tried", name)
		}
	}
}

// Under LD_AUDIT, all libraries share a small reserve. The program takes as much of it as it can get.
func TestThreadLocalStorageIsAllThePrograms(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	shell.Must("cc", "-shared", "-fPIC", "-Wl,--no-as-needed", "-o", "audit.so",
		shell.Write("audit.c", "unsigned la_version(unsigned v) { return v; }\n"))
	hungry := shell.Write("hungry.c",
		`__thread char room[SIZE] __attribute__((tls_model("initial-exec"))); char *take(void) { return room; }`)
	command := []string{"env", "LD_AUDIT=./audit.so", "./app"}
	starts := func(size int) bool {
		shell.Must("cc", "-shared", "-fPIC", fmt.Sprint("-DSIZE=", size), "-o", "libtiny.so", hungry, rig.App("tiny_mpi.c"))
		shell.Must("cc", "-DPROGRAM", "-o", "app", rig.App("tiny_mpi.c"), shell.Folder+"/libtiny.so")
		return shell.Run(command...).Status == 0
	}
	most := 0
	for step := 2048; step > 0; step /= 2 {
		if starts(most + step) {
			most += step
		}
	}
	if most < 512 || !starts(most) {
		t.Fatalf("without commprof, the program gets %d bytes", most)
	}
	rig.CheckExact(t, sameAsBaseline(shell, command...), tinyTraffic())
}

func TestAnyLibcIsProfiled(t *testing.T) {
	compilers := map[string][]string{"musl": {"musl-gcc"}}
	sysroots, _ := filepath.Glob(rig.Path("build", "*", "x86_64-conda-linux-gnu", "sysroot"))
	more, _ := filepath.Glob(filepath.Join(os.Getenv(rig.MoreMPIsVariable), "glibc", "x86_64-conda-linux-gnu", "sysroot"))
	for _, root := range append(sysroots, more...) {
		loader, _ := filepath.Glob(root + "/lib64/ld-2.*.so")
		compilers[filepath.Base(loader[0])] = []string{"cc", "--sysroot=" + root, "-B" + root + "/usr/lib64", "-L" + root + "/usr/lib64",
			"-Wl,--dynamic-linker=" + loader[0] + ",--disable-new-dtags,-rpath," + root + "/lib64"}
	}
	if len(compilers) == 1 {
		t.Run("old glibc", func(t *testing.T) { t.Skip("`make test-mpis` fetches one") })
	}
	for name, compiler := range compilers {
		t.Run(name, func(t *testing.T) {
			shell, tiny := rig.NewShell(t), rig.App("tiny_mpi.c")
			build := func(arguments ...string) { shell.Must(slices.Concat(compiler, []string{"-g"}, arguments)...) }
			build("-shared", "-fPIC", "-o", "libtiny.so", tiny)
			build("-DPROGRAM", "-o", "app", tiny, shell.Folder+"/libtiny.so")
			build("-DPROGRAM", "-shared", "-fPIC", "-o", "plugin.so", tiny, shell.Folder+"/libtiny.so")
			build("-o", "host", rig.App("host.c"), "-ldl")
			for _, command := range [][]string{{"./app"}, {"./host", "./plugin.so", "tiny_run"}} {
				report := sameAsBaseline(shell, command...)
				rig.CheckExact(t, report, tinyTraffic())
				checkPlace(t, sitesOf(report, "MPI_Send"), "tiny_run", "tiny_mpi.c", "MPI_Send(&value")
			}
		})
	}
}

func TestRunsOnGlibc228(t *testing.T) {
	root := os.Getenv(rig.MoreMPIsVariable)
	if root == "" {
		t.Skip("`make test-mpis` fetches the old glibc")
	}
	mpi := rig.MPIs()[1] // conda-forge's MPICH is built for it too
	shell := rig.NewShell(t, append(mpi.Environment, "LD_BIND_NOW=1")...)
	sysroot := filepath.Join(root, "glibc", "x86_64-conda-linux-gnu", "sysroot")
	app := mpi.Build(shell, "ring", "--sysroot="+sysroot, "-B"+sysroot+"/usr/lib64",
		"-L"+sysroot+"/usr/lib64", "-Wl,--allow-shlib-undefined", rig.App("ring.c"))
	loader := []string{filepath.Join(sysroot, "lib64", "ld-2.28.so"), "--library-path", sysroot + "/lib64:" + sysroot + "/usr/lib64"}
	rig.CheckContains(t, shell.Must(append(loader, "--list", app)...), sysroot+"/lib64/libc.so.6")
	rig.CheckExact(t, profile(shell, mpi.Launch(2, append(loader, app)...)...), rig.RingTraffic(2))
}

func TestOwnUnwinderAndPatternsAgreeWithLibcs(t *testing.T) {
	shell := rig.NewShell(t)
	sources := probeSources("loader/cfi.c", "loader/dynamic.c", "runtime/kernel.c", "loader/symbols.c", "runtime/text.c", "loader/unwind.c")
	for _, level := range []string{"-O0", "-O2"} {
		shell.Must(rig.MPICH().Build(shell, "app", append(sources, level, rig.App("own_parts.c"))...))
	}
}
