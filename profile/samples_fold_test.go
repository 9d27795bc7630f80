package profile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/profile"
	"commprof/test/synthetic"
)

func TestRoles(t *testing.T) {
	var (
		main, libc  = synthetic.Own("app", "main", 9), synthetic.Libc("memcpy")
		blas, gomp  = synthetic.OpenBLAS("dgemm_"), synthetic.GOMP("GOMP_parallel")
		unknown     = synthetic.Installed("", "libx.so", "", "x")
		interpreter = synthetic.Installed(profile.ModuleInterpreter, "libpython3.so", "", "PyObject_Call")
		script      = profile.Frame{Function: "train", File: "train.py", Line: 3, Module: profile.Module{Kind: profile.ModuleScript}}
		withLines   = profile.Frame{Function: "y", File: "y.c", Line: 4, Module: unknown.Module}
		header      = profile.Frame{Function: "sort", File: "/usr/include/c++/12/algo.h", Line: 5, Module: main.Module}
		installed   = profile.Frame{Function: "main", Module: main.Module}
	)
	numpy := func(function string) profile.Frame {
		return profile.Frame{Function: function, Module: profile.Module{Kind: profile.ModuleScript, Library: "numpy"}}
	}
	for name, c := range map[string]struct {
		frames               []profile.Frame
		asker, call, library int
	}{
		"own code":                     {[]profile.Frame{main, libc}, -1, -1, -1},
		"a callback":                   {[]profile.Frame{main, libc, main}, -1, -1, -1},
		"the C library":                {[]profile.Frame{libc, libc, main}, 2, 1, 1},
		"a BLAS within a library":      {[]profile.Frame{libc, blas, unknown, main}, 3, 2, 1},
		"an unknown library":           {[]profile.Frame{libc, unknown, main}, 2, 1, 1},
		"one with lines":               {[]profile.Frame{withLines, withLines, main}, 2, 1, 1},
		"an installed application":     {[]profile.Frame{unknown, installed}, -1, -1, -1},
		"its use of a BLAS":            {[]profile.Frame{blas, unknown, installed}, 1, 0, 0},
		"a header":                     {[]profile.Frame{header, main}, 1, 0, -1},
		"Python's extension":           {[]profile.Frame{libc, unknown, interpreter, script}, 3, 1, 1},
		"a decorated function":         {[]profile.Frame{unknown, numpy("sort"), numpy("dispatch.<locals>.api"), script}, 3, 1, 1},
		"Python itself":                {[]profile.Frame{interpreter, script}, 1, 0, 0},
		"a library's own thread":       {[]profile.Frame{libc, blas, libc}, -1, -1, 1},
		"a runtime within the library": {[]profile.Frame{gomp, blas, main}, 2, 1, 1},
	} {
		if r := profile.RolesOf(c.frames); r.Asker != c.asker || r.Call != c.call || r.Library != c.library {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestScriptsFunctionsOfOneNameStayApart(t *testing.T) {
	in := func(file string) profile.Frame {
		return profile.Frame{Function: "forward", File: file, Line: 1, Module: profile.Module{Kind: profile.ModuleScript}}.Whole()
	}
	if in("a.py") == in("b.py") {
		t.Error("they are one")
	}
}

// randomSamples has whole seconds, whose sums are exact in any order. Its stacks differ in frames that have no role, and in so many
// that have one.
func randomSamples(random *rand.Rand, stacks, shapes int) profile.Samples {
	pool := []profile.Frame{
		synthetic.Own("app", "f", 1), synthetic.Own("app", "g", 0), synthetic.Body("app", "f", 2), synthetic.Libc("memcpy"),
		synthetic.GOMP(""),
		synthetic.OpenBLAS(""), synthetic.OpenBLAS("dgemm_"), synthetic.Installed("", "libx.so", "", ""),
		synthetic.Installed("", "libx.so", "", "x"), synthetic.Installed(profile.ModuleInterpreter, "python", "", "eval"),
	}
	var s synthetic.Sampler
	for range stacks {
		shape := rand.New(rand.NewPCG(uint64(random.IntN(shapes)), 0))
		var frames []profile.Frame
		for range 1 + shape.IntN(9) {
			frames = append(frames, pool[shape.IntN(len(pool))])
		}
		kind := profile.StackKind{State: profile.States()[shape.IntN(2)], Inferred: shape.IntN(len(frames)) + 3}
		frames = append(frames, synthetic.Own("app", "step", 5), synthetic.Own("app", "main", 1+random.IntN(1e6)), synthetic.Libc("start"))
		s.Spend(profile.Member{Program: "app", Number: random.IntN(4)}, kind, float64(1+random.IntN(50)), frames...)
	}
	return s.Samples()
}

// chargesOf sums the time by all that a report takes from a stack.
func chargesOf(sections ...profile.Samples) (byRoles map[string]float64, byState profile.Seconds) {
	byRoles, byState = map[string]float64{}, profile.Seconds{}
	for _, s := range sections {
		for _, stack := range s.Stacks {
			frames := s.FramesOf(stack)
			r, key := profile.RolesOf(frames), string(stack.State)
			for _, role := range []int{min(0, len(frames)-1), r.Own, r.Asker, r.Call, r.Library, r.Entry, r.Runtime, r.Body, r.Pragma} {
				if key += ";"; role >= 0 {
					key += fmt.Sprint(frames[role], role >= len(frames)-stack.Inferred)
				}
			}
			byRoles[key] += stack.Seconds
			byState[stack.State] += stack.Seconds
		}
	}
	return byRoles, byState
}

func merged(parts ...profile.Samples) profile.Samples {
	var more []profile.Section
	for _, part := range parts[1:] {
		more = append(more, part)
	}
	return parts[0].Merge(more).(profile.Samples)
}

func TestFoldedStacksAreChargedAsBefore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	a, b := randomSamples(random, 3500, 1800), randomSamples(random, 3500, 1800)
	sum := merged(a, b)
	want, _ := chargesOf(a, b)
	got, _ := chargesOf(sum)
	if len(sum.Stacks) > profile.MostStacks || len(a.Stacks)+len(b.Stacks) <= profile.MostStacks {
		t.Errorf("%d and %d stacks became %d", len(a.Stacks), len(b.Stacks), len(sum.Stacks))
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestMergingAndShrinkingSamplesLoseNoTimeInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	parts := []profile.Samples{randomSamples(random, 3000, 1e6), randomSamples(random, 3000, 1e6), randomSamples(random, 3000, 1e6)}
	_, want := chargesOf(parts...)
	sum := merged(parts...)
	if slices.Reverse(parts); !cmp.Equal(sum, merged(parts...)) {
		t.Error("the order matters")
	}
	results := []profile.Samples{sum, merged(merged(parts[:2]...), parts[2])}
	for level := profile.Level(1); level <= 3; level++ {
		lighter, _ := sum.Shrink(level, profile.Gap{})
		results = append(results, lighter.(profile.Samples))
	}
	for i, result := range results {
		if _, got := chargesOf(result); !cmp.Equal(want, got) || result.Validate() != nil || len(result.Stacks) > profile.MostStacks {
			t.Errorf("result %d has %v of %v in %d stacks: %v", i, got, want, len(result.Stacks), result.Validate())
		}
	}
}
