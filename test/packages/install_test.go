// Package packages tests `make install` and, on a site of its own, the packages and the guide to them.
package packages

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/internal/release"
	"commprof/test/rig"
)

// buildShell is patient, and free of the make that runs the tests.
func buildShell(t *testing.T) rig.Shell {
	shell := rig.NewShell(t, "MAKEFLAGS=", "MAKELEVEL=")
	shell.Timeout = 20 * time.Minute
	return shell
}

func makeIn(tree string, arguments ...string) []string {
	return append([]string{"make", "--silent", "-C", tree}, arguments...)
}

func expect(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// profilesARing runs a command that ends in `commprof`.
func profilesARing(t *testing.T, command ...string) {
	t.Helper()
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	ring := mpi.Build(shell, "ring", rig.App("ring.c"))
	shell.Must(append(append(command, "run", "-o", "out", "--"), mpi.Launch(2, ring)...)...)
	expect(t, shell.Must("cat", "out/report.txt"), "MPI_Send", "ring.c")
}

func TestInstall(t *testing.T) {
	shell := buildShell(t)
	prefix := filepath.Join(shell.Folder, "prefix")
	stage := filepath.Join(shell.Folder, "the stage")
	said := shell.Must(append([]string{"sh", "-c", `umask 077; exec "$@"`, "sh"},
		makeIn(rig.Path(), "install", "PREFIX="+prefix, "DESTDIR="+stage)...)...)
	expect(t, said, "with the plugin for Slurm")
	if _, err := os.Stat(prefix); err == nil {
		t.Error("it wrote outside DESTDIR")
	}
	if found := shell.Must("find", stage, "!", "-perm", "-o=r", "-o", "-name", "*.go", "-o", "-name", ".*"); found != "" {
		t.Errorf("closed to users, or stray:\n%s", found)
	}
	if naming := shell.Run("grep", "-rl", stage, stage); naming.Status != 1 {
		t.Errorf("these name DESTDIR:\n%s", naming.Stdout)
	}

	moved := filepath.Join(shell.Folder, "moved")
	shell.Must("mv", stage+prefix, moved)
	shell.Must("ls", moved+"/lib/commprof/"+release.PluginName, moved+"/lib/commprof/commprof-step")
	expect(t, shell.Must("cat", moved+"/share/commprof/plugstack.conf"), "\noptional "+prefix+"/lib/commprof/spank_commprof.so\n")
	expect(t, shell.Must("cat", moved+"/lib/systemd/system/commprof-server.service"), "\nExecStart="+prefix+"/bin/commprof server\n")

	t.Run("it works when moved, and through a link", func(t *testing.T) {
		shell.Must("ln", "-s", moved+"/bin/commprof", "link")
		profilesARing(t, filepath.Join(shell.Folder, "link"))
	})
	if built, installed := platformFiles(shell, rig.Path("build")), platformFiles(shell, moved); built == "" || installed != built {
		t.Errorf("built:\n%s\ninstalled:\n%s", built, installed)
	}
	t.Run("module", func(t *testing.T) {
		const load = `. /usr/share/modules/init/bash; module use "$0"; module load commprof; `
		profilesARing(t, "bash", "-ec", load+`exec "$@"`, moved+"/share/modulefiles", "commprof")
		expect(t, shell.Must("bash", "-ec", load+"man -w commprof-run; manpath", moved+"/share/modulefiles"),
			moved+"/share/man/man1/commprof-run.1", "/usr/share/man")
		shell.Must("cp", "-r", moved+"/share/modulefiles", "copied")
		expect(t, shell.Must("bash", "-ec", load+"echo $PATH", shell.Folder+"/copied"), prefix+"/bin:")
	})
	t.Run("man pages have what the help has", func(t *testing.T) { checkManPages(rig.NewShell(t), moved, nil) })
	t.Run("the manual's links lead to installed files", func(t *testing.T) {
		manual := moved + "/share/doc/commprof"
		for line := range strings.Lines(shell.Must("grep", "-roE", "--include=*.md", `\]\([^):#]+[)#]`, manual)) {
			from, link, _ := strings.Cut(strings.TrimRight(line, ")#\n"), ":](")
			if _, err := os.Stat(filepath.Join(filepath.Dir(from), link)); err != nil {
				t.Errorf("%s: %v", filepath.Base(from), err)
			}
		}
		expect(t, shell.Must("cat", manual+"/docs/counters.md"), "the allow-list (`probe/allow/allow.txt` in the source)")
	})
	t.Run("completion", func(t *testing.T) {
		expect(t, shell.Must("bash", "-ec", `. "$0"; complete -p commprof`,
			moved+"/share/bash-completion/completions/commprof"), "__start_commprof")
		expect(t, shell.Must(moved+"/bin/commprof", "__complete", "rep"), "report")
	})
}

// platformFiles lists what LD_PRELOAD may come to name, with each file's size and each link's target.
func platformFiles(shell rig.Shell, prefix string) string {
	return shell.Must("sh", "-c", `find "$0"/lib/commprof/preload ! -type d -printf '%P %s %l\n' | sort`, prefix)
}

func checkManPages(shell rig.Shell, prefix string, command []string) {
	help := shell.Must(append(append([]string{prefix + "/bin/commprof"}, command...), "--help")...)
	name := strings.Join(append([]string{"commprof"}, command...), "-")
	page := shell.With("MANWIDTH=200", "LC_ALL=C.UTF-8").Run("man", "--warnings", "-l", prefix+"/share/man/man1/"+name+".1")
	if page.Status != 0 || page.Stderr != "" {
		shell.T.Errorf("%s: %s", name, page.Stderr)
	}
	expect(shell.T, page.Stdout, regexp.MustCompile(`--[a-z-]+`).FindAllString(strings.ReplaceAll(help, "--help", ""), -1)...)
	_, commands, _ := strings.Cut(help, "Available Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for line := range strings.Lines(commands) {
		if child := strings.Fields(line)[0]; child != "help" {
			checkManPages(shell, prefix, append(slices.Clip(command), child))
		}
	}
}

// build/ still has the plugin of an earlier build, which may be for any Slurm.
func TestInstallWithoutSlurmsHeaders(t *testing.T) {
	shell := buildShell(t)
	shell.Must(makeIn(rig.Path(), "build")...)
	result := shell.Run(makeIn(rig.Path(), "install", "PREFIX="+shell.Folder, "CC=cc -nostdinc")...)
	expect(t, result.Stderr, "Slurm's headers are missing, so the plugin is left out")
	expect(t, result.Stdout, "without the Slurm plugin")
	if libraries := shell.Must("ls", "lib/commprof"); strings.Contains(libraries, "spank") {
		t.Errorf("it installed a plugin:\n%s", libraries)
	}
	profilesARing(t, shell.Folder+"/bin/commprof")

	shell.Write("lib/commprof/spank_commprof.so", "of an earlier install")
	expect(t, shell.Run(makeIn(rig.Path(), "install", "PREFIX="+shell.Folder, "CC=cc -nostdinc")...).Stderr,
		"has a Slurm plugin, which would not match")
}

func TestInstallRefuses(t *testing.T) {
	shell := buildShell(t)
	for setting, complaint := range map[string]string{
		"PREFIX=" + shell.Folder + "/a b":   "Choose one with no space",
		"PREFIX=" + shell.Write("file", ""): "Cannot write to",
		"SLURM_INCLUDE=" + shell.Folder:     "there is no " + shell.Folder + "/slurm/spank.h",
	} {
		result := shell.Run(makeIn(rig.Path(), "install", "PREFIX="+shell.Folder, setting)...)
		if expect(t, result.Stderr, complaint); result.Status == 0 {
			t.Errorf("%s was taken", setting)
		}
	}
}

func TestInstallKeepsAFrontThatWasChosenByHand(t *testing.T) {
	shell := rig.NewShell(t)
	shell.Must("cp", rig.Path("packaging", "link-front"), ".")
	shell.Must("touch", "spank_commprof-22.05.so", "spank_commprof-24.11.so")
	shell.Must("chmod", "+x", shell.Write("slurmd", "#!/bin/sh\necho slurm 22.05.8\n"))
	for _, step := range [][2]string{
		{"", "22.05"}, {"24.11", "24.11"}, {"", "24.11"}, {"auto", "22.05"}, {"24.11; rm *-24.11.so; ./link-front", "22.05"},
	} {
		expect(t, shell.Must("sh", "-c", "PATH=$PWD:$PATH; ./link-front "+step[0]+"; readlink spank_commprof.so"),
			"spank_commprof-"+step[1]+".so")
	}
}
