package command_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"commprof/profile"
	"commprof/test/rig"
)

const password = "Tr0ub4dor"

// checkNoPassword looks into every file of a folder, and unpacks its profiles.
func checkNoPassword(shell rig.Shell, folder string) {
	for name := range strings.FieldsSeq(shell.Must("find", folder, "-type", "f")) {
		content, err := os.ReadFile(filepath.Join(shell.Folder, name))
		rig.Check(shell.T, err)
		if p, err := profile.Decode(bytes.NewReader(content)); err == nil {
			content, _ = json.Marshal(p)
		}
		if bytes.Contains(content, []byte(password)) {
			shell.T.Errorf("%s has the password", name)
		}
	}
}

func TestRunKeepsNoPasswordAndStillTellsRunsApart(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	shell = shell.With("XDG_STATE_HOME=" + shell.Folder + "/state")
	ring := mpi.Build(shell, "ring", rig.App("ring.c"))
	shell.Must("mkdir", "case")
	shell.Write("case/in.dat", "")
	run := func(shell rig.Shell, folder, secret string) {
		line := mpi.Launch(2, "env", "-C", "case", "UCX_PASS="+secret, ring, "0", "in.dat", "ring", "-p"+secret, "my 12 "+secret)
		shell.Must(append(commprof("run", "-o", folder, "--"), line...)...)
		checkNoPassword(shell, folder)
	}
	run(shell, "a", password)
	run(shell, "same", password)
	run(shell, "other", password+"2")
	run(shell.With("XDG_STATE_HOME=/proc/none"), "keyless", password)

	shown := shell.Report("a").Worlds[0].Command
	if regexp.MustCompile(`<withheld-\w{8}>`).ReplaceAllString(shown, "#") != ring+" 0 in.dat # -p# #" {
		t.Error(shown)
	}
	if mode := shell.Must("stat", "-c", "%a", "state/commprof/key"); mode != "600\n" {
		t.Errorf("the key's mode is %s", mode)
	}
	told := regexp.MustCompile(`"what": ?"(arguments|UCX_PASS)"|"(withheld\w+)": ?true`)
	for folder, want := range map[string]string{"same": "", "other": "arguments UCX_PASS", "keyless": "withheld_not_compared"} {
		answer := shell.Must(commprof("compare", "a", folder, "--format", "json")...)
		var got []string
		for _, match := range told.FindAllStringSubmatch(answer, -1) {
			if name := match[1] + match[2]; !strings.Contains(strings.Join(got, " "), name) {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("against %s: %q, want %q", folder, got, want)
		}
	}
}

// Such a program's whole command line is its first word, and its name a piece of that.
func TestAProgramThatRetitlesItselfKeepsNoPassword(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	app := mpi.Build(shell, "app", shell.Write("app.c", `#include <mpi.h>
		#include <string.h>
		int main(int argc, char **argv) { argv[0][strlen(argv[0])] = ' '; MPI_Init(&argc, &argv); return MPI_Finalize(); }`))
	shell.Must(commprof("run", "-o", "out", "--", app, password)...)
	if checkNoPassword(shell, "out"); shell.Report("out").Worlds[0].Program != "app" {
		t.Error("the program has lost its name")
	}
}

func TestTuneAndCalibrateKeepNoPassword(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	line := mpi.Launch(2, "-genv", "TOKEN", password)
	tuned := shell.Run(append(append(commprof("tune", "--budget", "3s", "--folder", "out", "--"), line...),
		mpi.Build(shell, "ring", rig.App("ring.c")))...)
	if strings.Contains(tuned.Stdout+tuned.Stderr, password) {
		t.Errorf("%+v", tuned)
	}
	shell.Must(append(commprof("calibrate", "-o", "out/model.toml", "--"), line...)...)
	rig.CheckContains(t, shell.Must("cat", "out/run-001.log", "out/model.toml"), "-genv", "<withheld-")
	checkNoPassword(shell, "out")
}
