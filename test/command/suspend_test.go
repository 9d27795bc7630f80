package command_test

import (
	"testing"

	"commprof/test/rig"
)

// A terminal signals the whole process group, so commprof stops too. SIGSTOP gives it no warning.
func TestRunLeavesOutASuspension(t *testing.T) {
	mpi := rig.MPICH()
	for signal, judged := range map[string]bool{"TSTP": true, "STOP": false} {
		t.Run(signal, func(t *testing.T) {
			t.Parallel()
			shell := rig.NewShell(t, mpi.Environment...)
			launch := mpi.Launch(2, mpi.Build(shell, "steady", rig.App("steady.c")), "even", "25")
			// Hydra gives each rank a session of its own, where SIGTSTP would not reach it.
			shell.Must(append([]string{"bash", "-c", `set -m; "$@" >said &
				until grep -q now said; do sleep 0.02; done
				below() { for child in $(pgrep -P $1); do echo $child; below $child; done; }
				command=$(below $!); kill -$0 $!; kill -STOP $command
				until grep -q '^State:.T' /proc/$!/status; do sleep 0.05; done
				sleep 5; kill -CONT $command $!; set +m; while kill -0 $! 2>/dev/null; do sleep 0.1; done`,
				signal, rig.Commprof(), "run", "-o", "out", "--"}, launch...)...)
			report := shell.Report("out")
			world := rig.OnlyWorld(t, report)
			if report.Job.SuspendedSeconds < 4 || (report.Health != "unknown") != judged || judged && world.Efficiency.LoadBalance < 0.9 {
				t.Errorf("%+v, %s, %+v, %+v", report.Job, report.Health, world.PerRank, report.NotMeasured)
			}
		})
	}
}
