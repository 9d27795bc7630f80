package processes

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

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
func look(t *testing.T, watch *Watch, script string, ranks map[int]bool) (asked symbols.Search) {
	log := filepath.Join(t.TempDir(), "question")
	watch.Look(t.Context(), symbols.NewHelper("/bin/sh", "-c", `cat >"$0"; `+script, log), []int{os.Getpid()}, ranks, time.Now())
	watch.Wait()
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
	watch := Start("folder", time.Now())
	check := func(when string, want ...int) symbols.Search {
		asked := look(t, watch, answer, map[int]bool{rank: true})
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
	watch := Start("folder", time.Now())
	for try := range mostFailures + 1 {
		if asked := look(t, watch, "exit 1", nil); (len(asked.Processes) == 1) != (try < mostFailures) {
			t.Errorf("after %d failures it asked about %v", try, asked.Processes)
		}
	}
}

func TestLooksThinOutWithAge(t *testing.T) {
	start := time.Now()
	for age, pause := range map[time.Duration]time.Duration{time.Second: shortestPause, 100 * time.Second: 5 * time.Second, 24 * time.Hour: longestPause} {
		watch, now := Start("folder", start), start.Add(age)
		watch.Look(t.Context(), symbols.Helper{}, nil, nil, now)
		if watch.Wait(); watch.IsDue(now.Add(pause-time.Millisecond)) || !watch.IsDue(now.Add(pause)) {
			t.Errorf("at %v the next look is %v later, want %v", age, watch.due.Sub(now), pause)
		}
	}
}
