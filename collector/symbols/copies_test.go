package symbols

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
	"commprof/profile"
	"commprof/test/rig"
)

const serveWord = "serve"

// TestMain makes this program its own helper.
func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, serveWord) {
		m.Run()
	} else if Serve(os.Stdin, os.Stdout) != nil {
		os.Exit(1)
	}
}

// offering stands for a job's ranks.
type offering struct {
	rig.Shell
	helper Helper
}

func startOffering(t *testing.T, room int64) offering {
	shell := rig.NewShell(t)
	copies := ListenForOffers(filepath.Join(shell.Folder, "ranks"), t.TempDir(), room) // which the plugin has yet to make
	t.Cleanup(copies.Close)
	return offering{shell, NewHelper(os.Args[0], serveWord).Using(t.Context(), copies)}
}

// build makes a library of one function, and returns a site in that.
func (o offering) build(function string) profile.Site {
	o.Must("gcc", "-shared", "-Wl,--build-id", "-o", "lib.so", o.Write("lib.c", "void "+function+"(void) {}"))
	path := filepath.Join(o.Folder, "lib.so")
	site, err := examine(path, func(file binary) profile.Site {
		functions := file.functions()
		at := slices.IndexFunc(functions, func(symbol elf.Symbol) bool { return symbol.Name == function })
		return profile.Site{Module: path, BuildID: file.buildID(), Offset: functions[at].Value + 1}
	})
	rig.Check(o.T, err)
	return site
}

// offer sends no handle for no path.
func (o offering) offer(id, path string) {
	var rights []byte
	if path != "" {
		handle, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		rig.Check(o.T, err)
		defer func() { _ = unix.Close(handle) }()
		rights = unix.UnixRights(handle)
	}
	folder, err := os.Open(filepath.Join(o.Folder, "ranks"))
	rig.Check(o.T, err)
	sender, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	rig.Check(o.T, err)
	defer func() { _, _ = unix.Close(sender), folder.Close() }()
	address := &unix.SockaddrUnix{Name: filepath.Join(descriptorPath(int(folder.Fd())), segment.OffersSocket)}
	rig.Check(o.T, unix.Sendmsg(sender, []byte(id), rights, address, 0))
}

func (o offering) functionAt(site profile.Site) string {
	found, _, err := o.helper.lookUp(o.T.Context(), []profile.Site{site})
	rig.Check(o.T, err)
	return found[site].Function
}

func TestEachBuildIsNamedFromItsOwnCopy(t *testing.T) {
	o := startOffering(t, 1<<20)
	sites := map[string]profile.Site{}
	for _, function := range []string{"first", "second"} {
		sites[function] = o.build(function)
		o.offer(sites[function].BuildID, sites[function].Module)
		o.Must("rm", "lib.so")
	}
	for function, site := range sites {
		if got := o.functionAt(site); got != function {
			t.Errorf("%s is named %q", function, got)
		}
	}
}

func TestBadOffersGiveNoNamesAndStopNoOthers(t *testing.T) {
	o := startOffering(t, 1<<20)
	o.Must("mkfifo", "pipe")
	for i, path := range []string{"", filepath.Join(o.Folder, "pipe"), o.Folder, "/dev/zero", o.Write("text", "no program")} {
		o.offer(fmt.Sprint(i), path)
	}
	replaced := o.build("replaced")
	o.Must("rm", "lib.so")
	sound := o.build("sound")
	o.offer(replaced.BuildID, sound.Module)
	o.offer(sound.BuildID, sound.Module)
	o.Must("rm", "lib.so")
	if wrong, right := o.functionAt(replaced), o.functionAt(sound); wrong != "" || right != "sound" {
		t.Errorf("named %q and %q", wrong, right)
	}
}

func TestCopiesStayWithinTheirRoom(t *testing.T) {
	o := startOffering(t, 1000)
	site := o.build("large")
	o.offer(site.BuildID, site.Module)
	if got := o.functionAt(site); got != "large" {
		t.Errorf("the file itself gave %q", got)
	}
	if o.Must("rm", "lib.so"); o.functionAt(site) != "" {
		t.Error("it was copied")
	}
}
