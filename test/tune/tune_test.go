// Package tune_test runs commprof tune on real MPI programs.
package tune_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/tuning"
	"commprof/report/view/trials"
	"commprof/test/rig"
)

func tuneWords(options string, command ...string) []string {
	return slices.Concat([]string{rig.Commprof(), "tune", "--folder", "runs"}, strings.Fields(options), []string{"--"}, command)
}

func resultIn(shell rig.Shell) (result trials.JSON) {
	shell.T.Helper()
	if err := json.Unmarshal([]byte(shell.Must("cat", "runs/result.json")), &result); err != nil {
		shell.T.Fatal(err)
	}
	return result
}

func openMPI(t *testing.T) (rig.MPI, rig.Shell) {
	t.Parallel()
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	shell.Timeout = 6 * time.Minute
	mpi.Build(shell, "held", rig.App("held_sender.c"))
	return mpi, shell
}

// heldFor pastes lines before the launcher's, and returns how long rank 0's send took.
func heldFor(shell rig.Shell, lines []string) (seconds float64) {
	output := shell.Must("sh", "-ec", strings.Join(lines, "\n"))
	_, after, _ := strings.Cut(output, "held for")
	if _, err := fmt.Sscan(after, &seconds); err != nil {
		shell.T.Fatal(output)
	}
	return seconds
}

func TestARaisedEagerLimitIsFoundAndThePastedLinesGiveIt(t *testing.T) {
	t.Parallel()
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		if !strings.HasPrefix(mpi.Library, tuning.OpenMPI) && !strings.HasPrefix(mpi.Library, "MPICH") {
			t.Skip("only Open MPI and MPICH can be tuned")
		}
		t.Parallel()
		shell.Timeout = 6 * time.Minute
		line := mpi.Launch(4, mpi.Build(shell, "held", rig.App("held_sender.c")), "100000", "300")
		ended := shell.Run(tuneWords("--budget 5m", line...)...)
		result := resultIn(shell)
		if ended.Status != 0 || result.Outcome != tuning.Gained {
			t.Fatalf("%+v", ended)
		}
		rig.CheckContains(t, ended.Stderr, "many times", "confirming, pair 3")
		rig.CheckContains(t, ended.Stdout, "less time with these settings", "at 99% confidence", "eager up to 131 kB")
		rig.CheckContains(t, shell.Must("cat", "runs/run-001.log"), "held for")
		rig.CheckContains(t, shell.Must(rig.Commprof(), "report", "runs/profile"), "MPI_Send")
		for _, form := range []string{
			ended.Stdout, shell.Must("cat", "runs/result.html"), shell.Must("pdftotext", "runs/result.pdf", "-"),
		} {
			rig.CheckContains(t, form, result.Paste...)
		}
		if strings.Contains(ended.Stdout+ended.Stderr, "held for") {
			t.Error("the program's output is in the way")
		}
		// In a rendezvous the first sender waits 0.9 s for three ranks' work, and else hardly at all. A busy machine can stall or start one
		// rank half a second late, which puts a run on the wrong side, so one run in ten may be.
		const runs, mostWrong, between = 10, 1, 0.45
		pasted := slices.Concat(result.Paste, []string{result.Command})
		var with, without []float64
		for range runs {
			with, without = append(with, heldFor(shell, pasted)), append(without, heldFor(shell, []string{result.Command}))
		}
		slices.Sort(with)
		slices.Sort(without)
		if t.Logf("held for %v, and with the lines for %v", without, with); with[runs-1-mostWrong] > between ||
			without[mostWrong] < between {
			t.Errorf("%q does not free the sender", pasted)
		}
	})
}

func TestAProgramThatOnlyComputesGetsNoAdvice(t *testing.T) {
	mpi, shell := openMPI(t)
	ended := shell.Run(tuneWords("--format json", mpi.Launch(2, "./held", "0", "300")...)...)
	if result := resultIn(shell); ended.Status != 0 || result.Outcome != tuning.NothingToTune ||
		len(result.Paste) > 0 || result.Runs > 2 || !json.Valid([]byte(ended.Stdout)) {
		t.Errorf("%+v", ended)
	}
	rig.CheckContains(t, shell.Must("cat", "runs/result.txt"), "Nothing beat the default")
}

func TestScenariosThatGoWrongAreDropped(t *testing.T) {
	for why, trouble := range map[string]string{
		"hung":               `trap '' TERM; setsid sleep 600 & echo $! $$ >pids; wait`,
		"failed with status": `setsid sleep 600 & echo $! >pids; exit 3`,
		"did not start MPI":  `exit 0`,
		"sets OMPI_MCA_btl_vader_eager_limit back to 4096": `export OMPI_MCA_btl_vader_eager_limit=4096`,
	} {
		t.Run(why, func(t *testing.T) {
			mpi, shell := openMPI(t)
			shell.Write("job",
				fmt.Sprintf("#!/bin/sh\ncksum >>inputs\ntouch pids\nif [ -n \"$OMPI_MCA_btl_vader_eager_limit\" ]; then %s; fi\n%s\n",
					trouble, strings.Join(mpi.Launch(2, "./held", "20000", "50"), " ")))
			ended := shell.Run(append([]string{"sh", "-c", `seq 100000 | "$@"`, "sh"}, tuneWords("", "./job")...)...)
			result := resultIn(shell)
			if len(result.Scenarios) != 2 || !strings.Contains(result.Scenarios[1].Dropped, why) ||
				len(result.Paste) > 0 || ended.Status != 0 {
				t.Errorf("%+v", ended)
			}
			if want := strings.Repeat(shell.Must("sh", "-c", "seq 100000 | cksum"), result.Runs); shell.Must("cat", "inputs") != want {
				t.Errorf("the runs read:\n%s", shell.Must("cat", "inputs"))
			}
			checkEnded(shell)
		})
	}
}

func checkEnded(shell rig.Shell) {
	shell.T.Helper()
	for pid := range strings.FieldsSeq(shell.Must("cat", "pids")) {
		if _, err := os.Stat(filepath.Join("/proc", pid)); err == nil {
			shell.T.Errorf("process %s is left", pid)
		}
	}
}

// Standard input is a pipe that is never closed, and the first scenario sends the signal.
func TestCtrlCEndsItWithWhatItHas(t *testing.T) {
	mpi, shell := openMPI(t)
	shell.Write("rank", "#!/bin/sh\n[ -z \"$OMPI_MCA_btl_vader_eager_limit\" ] || { echo $$ >>pids; "+
		"kill -INT $TUNE; exec sleep 600; }\nexec ./held 20000 50\n")
	ended := shell.Run(append([]string{"sh", "-c", `mkfifo input; TUNE=$$ exec "$@" <>input`, "sh"},
		tuneWords("", mpi.Launch(2, "./rank")...)...)...)
	if result := resultIn(shell); ended.Status != -2 || result.Outcome != tuning.Unfinished || result.Scenarios[1].Dropped != "" {
		t.Errorf("%+v", ended)
	}
	rig.CheckContains(t, ended.Stdout, "stopped by SIGINT", "no gain is confirmed", "eager limit")
	checkEnded(shell)
}

func TestWhatCannotBeTunedIsExplained(t *testing.T) {
	t.Parallel()
	for want, words := range map[string][]string{
		"give the line":                       tuneWords(""),
		"--budget takes a time":               tuneWords("--budget soon", "true"),
		"the formats are":                     tuneWords("--format doc", "true"),
		"absent: command not found":           tuneWords("", "absent"),
		"no MPI program was seen":             tuneWords("", "true"),
		"status 3, with no setting changed":   tuneWords("", "sh", "-c", "exit 3"),
		"and ends: no input":                  tuneWords("", "sh", "-c", "echo no input >&2; exit 3"),
		"did not end within the budget of 1.": tuneWords("--budget 0:01", "sleep", "600"),
		"is not empty":                        tuneWords("--folder /", "true"),
	} {
		ended := rig.NewShell(t).Run(words...)
		if rig.CheckContains(t, ended.Stderr, want); ended.Status <= 0 || ended.Stdout != "" {
			t.Errorf("%+v", ended)
		}
	}
}
