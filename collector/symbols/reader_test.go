package symbols

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"commprof/profile"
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
