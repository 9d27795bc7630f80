package processes

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/collector/symbols"
)

// startSleeper returns the id of a child that lives as long as the test.
func startSleeper(t *testing.T) int {
	sleeper := exec.CommandContext(t.Context(), "sleep", "600")
	if err := sleeper.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sleeper.Wait() })
	return sleeper.Process.Pid
}

func TestOnlyNewAndUndecidedProcessesAreAskedAbout(t *testing.T) {
	rank, probed, undecided := startSleeper(t), startSleeper(t), startSleeper(t)
	log := filepath.Join(t.TempDir(), "questions")
	answer := fmt.Sprintf(`{"outcome":{"undecided":{"%d":true},"files":{"/lib/libm.so":false}}}`, undecided)
	helper := symbols.NewHelper("/bin/sh", "-c", `cat >>"$0"; echo >>"$0"; echo "$1"`, log, answer)
	watch := Start("folder", time.Now())
	for range 2 {
		watch.Look(t.Context(), helper, []int{os.Getpid()}, map[int]bool{rank: true}, time.Now())
		watch.Wait()
	}
	content, _ := os.ReadFile(log)
	asked := strings.Fields(string(content))
	const question = `{"search":{"processes":[%s],"folder":"folder","files":{%s}}}`
	firsts := []string{fmt.Sprintf(question, fmt.Sprint(probed, ",", undecided), ""), fmt.Sprintf(question, fmt.Sprint(undecided, ",", probed), "")}
	if len(asked) != 2 || !slices.Contains(firsts, asked[0]) || asked[1] != fmt.Sprintf(question, fmt.Sprint(undecided), `"/lib/libm.so":false`) {
		t.Errorf("the rank is %d, and the questions were:\n%s", rank, content)
	}
}

func TestAHelperThatFailsIsNotAskedAgain(t *testing.T) {
	startSleeper(t)
	log := filepath.Join(t.TempDir(), "starts")
	watch := Start("folder", time.Now())
	for range 3 {
		watch.Look(t.Context(), symbols.NewHelper("/bin/sh", "-c", `echo >>"$0"; exit 1`, log), []int{os.Getpid()}, nil, time.Now())
		watch.Wait()
	}
	if starts, _ := os.ReadFile(log); len(starts) != 1 {
		t.Errorf("it was started %d times", len(starts))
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
