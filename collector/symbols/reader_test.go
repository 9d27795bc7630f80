package symbols

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"commprof/collector/unwind"
	"commprof/profile"
	"commprof/test/rig"
)

// lineOf finds a comment in a test's program.
func (b bench) lineOf(name, comment string) int {
	before, _, isThere := strings.Cut(b.read(source(name)), " "+comment+"\n")
	if !isThere {
		b.T.Fatalf("%s has no %q", name, comment)
	}
	return strings.Count(before, "\n") + 1
}

func (b bench) hotChain() string {
	line := func(comment string) int { return b.lineOf("chain.c", comment) }
	return fmt.Sprintf("innermost:%d+ inlined:%d+ leaf:%d realigned:%d outer:%d main:%d", line("the hot line"), line("calls innermost"),
		line("calls inlined"), line("calls leaf"), line("calls realigned"), line("calls outer"))
}

func (b bench) wantSome(stacks []stack, want string) {
	b.T.Helper()
	if !slices.ContainsFunc(stacks, func(s stack) bool { return s.String() == want }) {
		b.T.Errorf("none of %d stacks is %q, as in %q", len(stacks), want, stacks[len(stacks)/2:][:min(5, len(stacks)/2)])
	}
}

// wantAll checks each stack that was taken within a function. The loader's start and the C runtime's stubs have no unwind data.
func (b bench) wantAll(stacks []stack, within, pattern string, cut profile.Cut) {
	b.T.Helper()
	want, checked, lost := regexp.MustCompile(pattern), 0, 0
	for _, each := range stacks {
		switch text := each.String(); {
		case strings.Contains(text, within+":"):
			if checked++; each.cut != cut || !want.MatchString(text) {
				b.T.Fatalf("%q, cut by %q, from %+v", text, each.cut, each.frames()[0])
			}
		case each.cut != "":
			lost++
		}
	}
	if checked < 20 || lost > len(stacks)/20 {
		b.T.Errorf("of %d stacks, %d were in %s and %d were cut elsewhere", len(stacks), checked, within, lost)
	}
}

const anyOfChain = `^(:0 |((((innermost:\d+\+ )?inlined:\d+\+ )?|:0 )leaf:\d+ )?)(realigned:\d+ )?outer:\d+ `

func TestOptimisedProgramsUnwindToTheirKnownCallers(t *testing.T) {
	for _, compiler := range []string{
		"gcc -g", "g++ -g", "clang -g", "gcc -gdwarf-4 -no-pie", "gcc -g -gz", "gcc -g -flto", "gcc -g -fno-asynchronous-unwind-tables",
		"clang -g -fno-asynchronous-unwind-tables", "gcc -g -Wl,--no-ld-generated-unwind-info -Wl,-z,now -fcf-protection -Wl,-z,ibtplt",
	} {
		t.Run(compiler, func(t *testing.T) {
			b := newBench(t)
			b.build(compiler, "chain.c")
			stacks := b.name(b.sample("./program"))
			b.wantAll(stacks, "outer", anyOfChain+`main:\d+$`, "")
			b.wantSome(stacks, b.hotChain())
		})
	}
}

func TestAStackUnwindsThroughASignalsHandler(t *testing.T) {
	b := newBench(t)
	b.build("gcc", "chain.c")
	b.wantAll(b.sample("./program", "signal"), "outer", anyOfChain+`handler:0 main:0$`, "")
}

func TestAStackThatOutgrowsItsCopyIsCut(t *testing.T) {
	b := newBench(t)
	b.build("gcc", "chain.c")
	b.wantAll(b.sample("./program", "deep"), "outer", anyOfChain+`(deep:0 ){28,32}deep:0$`, profile.CutTooDeep)
}

func TestAStrippedProgramUnwindsWithoutNames(t *testing.T) {
	b := newBench(t)
	b.build("gcc", "chain.c")
	starts := b.Must("nm", "program")
	b.Must("strip", "program")
	found := map[string]bool{}
	for _, each := range b.name(b.sample("./program")) {
		for _, frame := range each.frames() {
			for _, function := range []string{"leaf", "realigned", "outer", "main"} {
				listed := fmt.Sprintf("%016x T %s\n", frame.Offset, function)
				isIt := frame.Module.Kind == profile.ModuleProgram && strings.Contains(starts, listed)
				found[function] = found[function] || isIt && frame.Function == "" && each.cut == ""
			}
		}
	}
	if !found["leaf"] || !found["realigned"] || !found["outer"] || !found["main"] {
		t.Errorf("told by their offsets: %v", found)
	}
}

func TestSeparateDebuggingInformationIsUsedOnlyIfItBelongs(t *testing.T) {
	for _, c := range []struct {
		flags, place string
		isStale      bool
	}{
		{"-Wl,--build-id", "", false}, {"-Wl,--build-id=none -fno-asynchronous-unwind-tables", ".debug", false},
		{"-Wl,--build-id", "", true}, {"-Wl,--build-id=none", "", true},
	} {
		b := newBench(t)
		b.build("gcc -g "+c.flags, "chain.c")
		debug := b.path(c.place) + "/program.debug"
		b.Must("mkdir", ".debug")
		b.Must("objcopy", "--only-keep-debug", "--compress-debug-sections", "program", debug)
		b.Must("objcopy", "--strip-all", "--add-gnu-debuglink="+debug, "program")
		if c.isStale {
			b.Must(append(strings.Fields("gcc -g -O1 "+c.flags), "-o", debug, source("chain.c"))...)
		}
		stacks := b.name(b.sample("./program"))
		if c.isStale {
			b.wantSome(stacks, ":0 :0 :0 :0 :0")
			continue
		}
		b.wantSome(stacks, b.hotChain())
		hot := stacks[slices.IndexFunc(stacks, func(s stack) bool { return s.String() == b.hotChain() })].locations[0]
		site := nameSites([]profile.Site{{Module: b.path("program"), Offset: hot.Address + 1}}).Names[0]
		if want := (name{"innermost", source("chain.c"), b.lineOf("chain.c", "the hot line")}); site != want {
			t.Errorf("%+v: as a call site it is %+v", c, site)
		}
	}
}

func TestAProgramThatIsDeletedBeforeItIsNamedKeepsItsLines(t *testing.T) {
	b := newBench(t)
	b.build("gcc -g", "chain.c")
	stacks := b.sample("./program")
	b.wantSome(stacks, "leaf:0 realigned:0 outer:0 main:0")
	rig.Check(t, os.Remove(b.path("program")))
	b.wantSome(b.name(stacks), b.hotChain())
}

func TestAWaitingThreadUnwindsFromTwoRegisters(t *testing.T) {
	for flags, want := range map[string]stackWanted{
		"": {"waits:0 main:0", ""}, "-fno-omit-frame-pointer": {"waits:0", profile.CutNoRegister},
	} {
		b := newBench(t)
		b.Must(append(strings.Fields("gcc -O2 "+flags), "-o", "program", source("chain.c"))...)
		pid := b.startWaiting(b.path("program"))
		rig.Check(t, os.Remove(b.path("program")))
		var sp, pc uint64
		rig.Eventually(t, patient, "it waits", func() bool {
			words := strings.Fields(b.read(fmt.Sprintf("/proc/%d/syscall", pid)))
			_, err := fmt.Sscan(strings.Join(words[max(0, len(words)-2):], " "), &sp, &pc)
			return err == nil && words[1] == "0x0"
		})
		memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
		rig.Check(t, err)
		bytes := make([]byte, 32<<10)
		length, _ := memory.ReadAt(bytes, int64(sp))
		rig.Check(t, memory.Close())
		got := b.walk(b.codeOf(pid), unwind.FromPointers(sp, pc), bytes[:length])
		hasCallers := runtime.GOARCH == "amd64" // elsewhere the first return address is in a register
		if hasCallers && (got.String() != want.text || got.cut != want.cut) || !strings.Contains(got.locations[0].Symbol, "read") {
			t.Errorf("%q: %q, cut by %q, from %q", flags, got, got.cut, got.locations[0].Symbol)
		}
	}
}

type stackWanted struct {
	text string
	cut  profile.Cut
}

func TestOpenMPRegionsAreNamedAfterTheirFunction(t *testing.T) {
	for compiler, runtime := range map[string]string{
		"gcc": "GNU OpenMP", "g++": "GNU OpenMP", "clang": "LLVM OpenMP", "clang++": "LLVM OpenMP",
		"gcc -static " + source("sampler.c"): "GNU OpenMP",
	} {
		b := newBench(t)
		b.build(compiler+" -g -fopenmp", "regions.c")
		want := regexp.MustCompile(fmt.Sprintf(`^step:%d\|`, b.lineOf("regions.c", "the hot line")))
		stacks := b.name(b.sample("./program"))
		if !slices.ContainsFunc(stacks, func(s stack) bool {
			return want.MatchString(s.String()) && s.cut == "" && s.locations[0].Parallel && !s.locations[1].Parallel &&
				s.locations[1].Kind() == profile.ModuleOpenMP && s.locations[1].Frames()[0].Module.Library == runtime
		}) {
			t.Errorf("%s: %q", compiler, stacks[len(stacks)/2:][:5])
		}
	}
}

func (b bench) systemLibrary(name string) string {
	paths, _ := filepath.Glob("/usr/lib/*-linux-gnu/" + name)
	if len(paths) == 0 {
		b.T.Skipf("%s is not installed", name)
	}
	return paths[0]
}

func TestFortranCallsTheReferenceBLAS(t *testing.T) {
	b := newBench(t)
	blas := b.systemLibrary("blas/libblas.so.3")
	b.Must("gfortran", "-g", "-O2", "-fno-inline", "-o", "program", source("solver.f90"), blas, "-Wl,-rpath,"+filepath.Dir(blas))
	stacks, line := b.name(b.sample("./program")), func(comment string) int { return b.lineOf("solver.f90", comment) }
	for _, comment := range []string{"the hot line", "calls dgemm"} {
		want := fmt.Sprintf("grid::relax:%d main program:%d", line(comment), line("calls relax"))
		if !slices.ContainsFunc(stacks, func(s stack) bool {
			frame := s.frames()[0]
			isInBLAS := frame.Function == "dgemm" && frame.Module.Library == profile.ReferenceBLAS
			return strings.HasPrefix(s.String(), want) && isInBLAS == (comment == "calls dgemm")
		}) {
			t.Errorf("no %q in %q", want, stacks[len(stacks)/2:][:5])
		}
	}
}

func TestStacksUnwindThroughTheProbe(t *testing.T) {
	if _, err := os.Stat(rig.Probe()); err != nil {
		t.Skip("make build has not built the probe")
	}
	b := newBench(t)
	b.build("mpicc.mpich", "reduces.c")
	b.Must("gcc", "-O2", "-shared", "-fPIC", "-o", "sampler.so", source("sampler.c"))
	b.With(rig.MPICH().Environment...).Must(rig.Commprof(), "run", "--", "sh", "-c", `LD_PRELOAD="$LD_PRELOAD:./sampler.so" exec ./program`)
	inProbe, beneath := 0, 0
	b.unloads = true
	for _, each := range b.samples() {
		at := slices.IndexFunc(each.locations, func(l *Location) bool { return l.Symbol == "wrap_allreduce" })
		if at > 0 {
			beneath++
		}
		isInProbe := len(each.locations) > 0 && each.locations[0].Object.Module.Library == "commprof"
		if isInProbe {
			inProbe++
		}
		if at >= 0 && each.String() != "reduce:0 main:0" || isInProbe && each.cut != "" && len(each.locations) == 1 {
			t.Errorf("%q, cut by %q, from %+v", each, each.cut, each.frames()[0])
		}
	}
	if inProbe == 0 || beneath == 0 {
		t.Errorf("%d samples in the probe, and %d beneath its wrapper", inProbe, beneath)
	}
}
