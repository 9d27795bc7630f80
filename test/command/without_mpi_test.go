package command_test

import (
	"testing"

	"commprof/test/rig"
)

func TestAJobWithoutMPIIsComparedAndExported(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Must(commprof("run", "-o", "short", "--", "sleep", "0.5")...)
	shell.Must(commprof("run", "-o", "long", "--", "sleep", "2")...)
	rig.CheckContains(t, shell.Must(commprof("compare", "short", "long")...), "slower than A", "start to its end", "Core-seconds", "Asleep")
	shell.Must(commprof("export", "long", "-o", "job.pprof")...)
	rig.CheckContains(t, shell.Must("go", "tool", "pprof", "-tags", "job.pprof"), "): asleep", "): sleep")
	rig.CheckContains(t, shell.Must(commprof("export", "long", "--table", "programs")...), "sleep,1,")
}
