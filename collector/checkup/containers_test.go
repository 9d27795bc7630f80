package checkup

import (
	"path/filepath"
	"strings"
	"testing"

	"commprof/internal/check"
	"commprof/test/rig"
)

// A copy of echo stands in for Apptainer, and shows whether the probe has added its binds.
func TestDoctorAndTheProbeAgreeOnApptainerConf(t *testing.T) {
	for conf, allows := range map[string]bool{
		"user bind control = yes\n":                      true,
		"user bind control = no\n":                       false,
		"mount home = yes\r\n\tuser bind control=no\r\n": false,
		"# user bind control = no\n":                     true,
		"enable overlay = no\n":                          true,
		"enable underlay = no\n":                         true,
		"enable overlay = no\nenable underlay = no":      false,
		"": false,
	} {
		shell := rig.NewShell(t)
		shell.Must("mkdir", "-p", "bin", "etc/apptainer", "ranks")
		shell.Must("cp", "/bin/echo", "bin/apptainer")
		shell.Write("etc/apptainer/apptainer.conf", conf)
		runtime := filepath.Join(shell.Folder, "bin", "apptainer")
		arguments := shell.Must("env", "LD_PRELOAD="+rig.Probe(), "COMMPROF_BIND=1", "COMMPROF_DIR="+filepath.Join(shell.Folder, "ranks"),
			runtime, "exec", "image.sif", "true")
		binds, verdict := strings.Contains(arguments, "--bind="), apptainerConf(runtime)[0]
		if binds != allows || (verdict.Status == check.OK) != allows {
			t.Errorf("under %q, the runtime gets %q and doctor says %+v", conf, arguments, verdict)
		}
	}
}
