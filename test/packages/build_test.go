package packages

import (
	"debug/elf"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"commprof/internal/release"
	"commprof/test/rig"
)

func inDist(t *testing.T, pattern string) []string {
	files, _ := filepath.Glob(rig.Path("dist", pattern))
	if len(files) == 0 {
		t.Fatalf("dist/ has no %s", pattern)
	}
	return files
}

func TestLintian(t *testing.T) {
	shell := slowShell(t)
	lintian := append([]string{"lintian"}, inDist(t, "*_"+release.Version()+"_*.deb")...)
	shell.Must(append(lintian, "--fail-on", "error,warning")...)
	excused := regexp.MustCompile(
		`^(E: commprof: statically-linked-binary \[usr/(bin/commprof|lib/commprof/commprof-step)]\n){2}` +
			`E: commprof: unstripped-binary-or-object \[usr/lib/commprof/libcommprof.so]\n` +
			`(W: commprof: shared-library-lacks-prerequisites \[usr/lib/commprof/.*libcommprof.so]\n){3}$`)
	if said := shell.Run(append(lintian, "--no-override")...).Stdout; !excused.MatchString(said) {
		t.Errorf("only the static programs, the probe and the empty libraries have an excuse:\n%s", said)
	}
}

func TestDebsAndRPMsHaveTheSameFiles(t *testing.T) {
	shell := slowShell(t)
	// Debian has its own places for these, and its own files about a package.
	const alike = ` | sed 's|^\.||; s|^/lib/|/usr/lib/|; s|vendor-completions|site-functions|; s|\.gz$||'` +
		` | grep -Ev '/(copyright|changelog|overrides/commprof)$' | sort`
	for _, deb := range inDist(t, "*_"+release.Version()+"_*.deb") {
		name, _, _ := strings.Cut(filepath.Base(deb), "_")
		inDeb := shell.Must("sh", "-c", `dpkg-deb --contents "$0" | awk '/^-/ { print $6 }'`+alike, deb)
		inRPM := shell.Must("sh", "-c", `rpm --dbpath "$PWD" -qlvp "$0" | awk '/^-/ { print $9 }'`+alike,
			inDist(t, name+"-"+release.Version()+"-*.rpm")[0])
		if inDeb == "" || inDeb != inRPM {
			t.Errorf("%s: the deb has\n%s\nand the RPM has\n%s", name, inDeb, inRPM)
		}
	}
}

func TestThePackagedCommandIsStaticAndCanBeMoved(t *testing.T) {
	shell := slowShell(t)
	shell.Must("dpkg-deb", "--extract", inDist(t, "commprof_"+release.Version()+"_*.deb")[0], ".")
	command := shell.Folder + "/usr/bin/commprof"
	file, err := elf.Open(command)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if file.Section(".interp") != nil || file.Section(".dynamic") != nil {
		t.Error("the command is not static")
	}
	profilesARing(t, command)
	if built, packed := platformFiles(shell, rig.Path("build")), platformFiles(shell, "usr"); packed != built {
		t.Errorf("built:\n%s\npacked:\n%s", built, packed)
	}
}

// The modules come from this machine's cache, standing in for the network.
func TestACloneInstallsWithNoRootAndNoSlurm(t *testing.T) {
	shell := slowShell(t)
	shell.Must("chmod", "755", "..")
	shell.Must("git", "-c", "safe.directory=*", "clone", "--quiet", "--bare", "--no-hardlinks", rig.Path(), "commprof.git")
	shell.Must("go", "-C", rig.Path(), "mod", "download")
	shell.Must("mkdir", "proxy")
	shell.Must("chown", "-R", "nobody", ".")
	said := shell.Must("unshare", "--mount", "--net", "sh", "-ec", `mount -t tmpfs tmpfs /usr/include/slurm
		mount --bind -o ro "$(go env GOMODCACHE)/cache/download" proxy
		exec setpriv --reuid nobody --regid nogroup --clear-groups env -i "PATH=$PATH" "HOME=$PWD" "GOPROXY=file://$PWD/proxy" sh -ec '
			git clone --quiet "file://$PWD/commprof.git"
			make -C commprof install PREFIX="~/prefix" 2>&1
			rm -rf commprof'`)
	expect(t, said, "the plugin is left out", "Installed commprof in "+shell.Folder+"/prefix, without the Slurm plugin")
	profilesARing(t, shell.Folder+"/prefix/bin/commprof")
}
