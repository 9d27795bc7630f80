package processes

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"commprof/collector/source"
	"commprof/collector/symbols"
)

// startIdler returns a child that lives as long as the test, and runs the shell commands that are written to it.
func startIdler(t *testing.T) (pid int, run func(string)) {
	idler := exec.CommandContext(t.Context(), "sh")
	input, _ := idler.StdinPipe()
	output, _ := idler.StdoutPipe()
	if err := idler.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = idler.Wait() })
	run = func(command string) {
		_, _ = fmt.Fprintln(input, command) // it must print a line
		_, _ = fmt.Fscanln(output)
	}
	run("echo")
	return idler.Process.Pid, run
}

// look takes one look with a helper that runs a script, and returns what the helper was asked.
func look(t *testing.T, watch *Source, script string, ranks map[int]int) (asked symbols.Search) {
	log := filepath.Join(t.TempDir(), "question")
	watch.due, watch.ranks = time.Time{}, func() map[int]int { return ranks }
	steps := []source.Step{{Root: os.Getpid(), Helper: symbols.NewHelper("/bin/sh", "-c", `cat >"$0"; `+script, log)}}
	for _, final := range []bool{false, true} {
		if _, err := watch.Collect(t.Context(), source.Round{Steps: steps, Final: final}); err != nil {
			t.Fatal(err)
		}
		watch.Sample(t.Context(), time.Now())
	}
	if content, err := os.ReadFile(log); err == nil {
		if err := json.Unmarshal(content, &struct{ Search *symbols.Search }{&asked}); err != nil {
			t.Fatal(err)
		}
	}
	return asked
}

func TestOnlyNewAndChangedProcessesAreAskedAbout(t *testing.T) {
	const answer = `echo '{"files":{"libm":false}}'`
	rank, _ := startIdler(t)
	first, run := startIdler(t)
	watch := Start(source.Job{Folder: "folder"}, nil)
	check := func(when string, want ...int) symbols.Search {
		asked := look(t, watch, answer, map[int]int{rank: 0})
		if !slices.Equal(asked.Processes, want) {
			t.Errorf("%s it asked about %v, want %v", when, asked.Processes, want)
		}
		return asked
	}
	check("at first", first)
	check("with nothing changed")
	second, _ := startIdler(t)
	check("after a start", second)
	run(`large=$(printf %1000000s); echo`)
	if _, known := check("after one grew", first).Files["libm"]; !known {
		t.Error("it forgot which files were read")
	}
}

func TestAHelperThatFailsIsTriedOnlyAFewTimes(t *testing.T) {
	startIdler(t)
	watch := Start(source.Job{Folder: "folder"}, nil)
	for try := range mostFailures + 1 {
		if asked := look(t, watch, "exit 1", nil); (len(asked.Processes) == 1) != (try < mostFailures) {
			t.Errorf("after %d failures it asked about %v", try, asked.Processes)
		}
	}
}

func TestLooksThinOutWithAge(t *testing.T) {
	for age, pause := range map[time.Duration]time.Duration{0: shortestPause, 100 * time.Second: 5 * time.Second, time.Hour: longestPause} {
		synctest.Test(t, func(t *testing.T) {
			watch := Start(source.Job{Start: time.Now().Add(-age - shortestPause)}, nil)
			watch.start = time.Now().Add(-age)
			for i, wait := range []time.Duration{0, pause - time.Millisecond, time.Millisecond} {
				time.Sleep(wait)
				_, _ = watch.Collect(t.Context(), source.Round{Steps: []source.Step{{}}})
				if planned := watch.steps != nil; planned == (i == 1) {
					t.Errorf("at an age of %v, round %d planned a look: %v", age, i, planned)
				}
				watch.Sample(t.Context(), time.Now())
			}
		})
	}
}
