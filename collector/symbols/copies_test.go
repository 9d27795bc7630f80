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

func shelfOf(t *testing.T, most, forJob, spare int64) *Shelf {
	return NewShelf(t.TempDir(), most, forJob, func() int64 { return spare })
}

func roomyShelf(t *testing.T) *Shelf { return shelfOf(t, 1<<20, 1<<20, 1<<20) }

func startOffering(t *testing.T, shelf *Shelf) offering {
	shell := rig.NewShell(t)
	copies := ListenForOffers(filepath.Join(shell.Folder, "ranks"), shelf) // which the plugin has yet to make
	t.Cleanup(copies.Close)
	return offering{shell, NewHelper(os.Args[0], serveWord).Using(t.Context(), copies)}
}

// build makes a library of one function, and returns a site in that.
func (o offering) build(function string) profile.Site {
	o.Must("gcc", "-shared", "-Wl,--build-id", "-o", "lib.so", o.Write("lib.c", "void "+function+"(void) {}"))
	path := filepath.Join(o.Folder, "lib.so")
	site, err := examine(path, func(file binary) profile.Site {
		functions, _ := file.Symbols()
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
	o.send(id, rights)
}

func (o offering) send(id string, rights []byte) {
	folder, err := os.Open(filepath.Join(o.Folder, "ranks"))
	rig.Check(o.T, err)
	sender, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	rig.Check(o.T, err)
	defer func() { _, _ = unix.Close(sender), folder.Close() }()
	address := &unix.SockaddrUnix{Name: filepath.Join(descriptorPath(int(folder.Fd())), segment.OffersSocket)}
	rig.Check(o.T, unix.Sendmsg(sender, []byte(id), rights, address, 0))
}

func (o offering) functionAt(site profile.Site) string {
	o.helper.named = newNamed() // so that it is read anew
	found, _, err := o.helper.lookUp(o.T.Context(), []profile.Site{site})
	rig.Check(o.T, err)
	return found[site].Function
}

func TestEachBuildIsNamedFromItsOwnCopy(t *testing.T) {
	o := startOffering(t, roomyShelf(t))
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
	o := startOffering(t, roomyShelf(t))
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

// isCopied offers a new library, and deletes it.
func (o offering) isCopied(function string) bool {
	site := o.build(function)
	o.offer(site.BuildID, site.Module)
	if got := o.functionAt(site); got != function {
		o.T.Errorf("the file itself gave %q", got)
	}
	o.Must("rm", "lib.so")
	return o.functionAt(site) != ""
}

func TestCopiesStayWithinTheirRoom(t *testing.T) {
	for bound, shelf := range map[string]*Shelf{
		"the node's": shelfOf(t, 1000, 1<<20, 1<<20), "the job's": shelfOf(t, 1<<20, 1000, 1<<20),
		"the disk's": shelfOf(t, 1<<20, 1<<20, 1000),
	} {
		if startOffering(t, shelf).isCopied("large") {
			t.Errorf("it was copied past %s room", bound)
		}
	}
}

func TestJobsShareTheNodesRoom(t *testing.T) {
	shelf := shelfOf(t, 1<<20, 1<<20, 1<<30)
	first, second := startOffering(t, shelf), startOffering(t, shelf)
	if !first.isCopied("first") || !shelf.take(shelf.most-first.helper.copies.kept[0].bytes*3/2) {
		t.Fatal("the first job has no copy, or more than one")
	}
	for i := range mostCopyFailures {
		if second.isCopied(fmt.Sprint("early", i)) {
			t.Error("the second job has a copy too")
		}
	}
	if first.helper.copies.Close(); !second.isCopied("late") {
		t.Error("the first job's room was not freed")
	}
}

func TestCopiesUnderWayCountAgainstTheDisk(t *testing.T) {
	shelf := shelfOf(t, 1000, 1000, 100)
	for _, c := range []struct {
		size, written int
		want          bool
	}{{60, 10, true}, {60, 10, false}, {-60, 10, false}, {30, 31, false}} {
		_, err := fmt.Fprintf(&arrival{shelf: shelf, limit: 1000}, "%0*d%*s", sizeDigits, c.size, c.written, "")
		if (err == nil) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestASharedFileIsCopiedSparinglyIfItCanBeFound(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "program"))
	rig.Check(t, err)
	inPlace := largestSharedCopy(descriptorPath(int(file.Fd())))
	rig.Check(t, os.Remove(file.Name()))
	if gone := largestSharedCopy(descriptorPath(int(file.Fd()))); inPlace != 1<<20 || gone != 32<<20 {
		t.Errorf("up to %d bytes in its place, and %d once gone", inPlace, gone)
	}
	rig.Check(t, file.Close())
}

// It hangs if naming waits for the handle.
func TestAHandleThatWillNotCloseHoldsUpNoNames(t *testing.T) {
	shell, shelf := rig.NewShell(t), roomyShelf(t)
	o, copies := offering{Shell: shell}, ListenForOffers(filepath.Join(shell.Folder, "ranks"), shelf)
	site, slow := o.build("sound"), rig.SlowToClose(t)
	o.offer(site.BuildID, site.Module)
	o.send(site.BuildID, unix.UnixRights(slow))
	rig.Check(t, unix.Close(slow))
	o.Must("rm", "lib.so")
	o.helper = NewHelper(os.Args[0], serveWord).Using(t.Context(), copies)
	got := o.functionAt(site)
	if copies.Close(); got != "sound" || shelf.used != 0 {
		t.Errorf("named %q, and %d bytes of copies stay", got, shelf.used)
	}
}
