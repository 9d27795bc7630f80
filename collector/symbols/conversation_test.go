package symbols

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/unwind"
	"commprof/profile"
	"commprof/test/rig"
)

// watched has the real helper note its process id as it starts.
func (b bench) watched() bench {
	b.reader = NewHelper("/bin/sh", "-c", `echo $$ >>"$0"; exec "$@"`, b.path("helpers"), os.Args[0], serveWord).NewReader()
	b.T.Cleanup(b.reader.Close)
	return b
}

func (b bench) helpers() (pids []int) {
	for word := range strings.FieldsSeq(b.read(b.path("helpers"))) {
		pid, _ := strconv.Atoi(word)
		pids = append(pids, pid)
	}
	return pids
}

func (b bench) awaitEnd(pid int) {
	rig.Eventually(b.T, patient, "the helper ends", func() bool { return unix.Kill(pid, 0) != nil })
}

// stop stands for a file system that hangs.
func (b bench) stop(pid int) {
	rig.Check(b.T, unix.Kill(pid, unix.SIGSTOP))
	stat := fmt.Sprintf("/proc/%d/stat", pid)
	rig.Eventually(b.T, patient, "the helper stops", func() bool { return strings.Contains(b.read(stat), ") T ") })
}

func TestARebuiltProgramIsAnotherObject(t *testing.T) {
	b := newBench(t)
	b.build("gcc", "chain.c")
	before := b.mapped(b.path("program"))
	first := b.reader.Open(t.Context(), before)
	if leaf := b.atSymbol(first, "leaf"); first.Err != nil || first != b.open(before.Path) || leaf != b.atSymbol(first, "leaf") {
		t.Fatalf("one file is not one object: %v", first.Err)
	}
	// The same inode, as a file system may give it out again. Its clock is coarse.
	rig.Eventually(t, patient, "the file is newer", func() bool {
		var file unix.Stat_t
		b.Write("program", b.read(before.Path))
		return unix.Stat(before.Path, &file) == nil && file.Ctim.Nano() > before.Seen.UnixNano()
	})
	if stale, second := b.reader.Open(t.Context(), before), b.open(before.Path); stale.Err == nil || second == first || second.Err != nil {
		t.Errorf("as it was seen: %v; as it is: %v", stale.Err, second.Err)
	}
	before.Inode, before.Seen = before.Inode+1, time.Now()
	if other := b.reader.Open(t.Context(), before); other.Err == nil || other.Module.Kind != profile.ModuleProgram {
		t.Errorf("under another inode it is %+v", other)
	}
}

func TestAFileThatIsNoProgramCostsOnlyItself(t *testing.T) {
	b := newBench(t).watched()
	b.build("gcc", "chain.c")
	b.Must("mkfifo", "pipe")
	for path, want := range map[string]string{
		b.path("pipe"): "not a plain file", "/usr": "not a plain file", b.Write("text", "words"): "not a program",
		b.Write("short", b.read(b.path("program"))[:5000]): "not a program",
	} {
		object := b.open(path)
		at := b.reader.At(t.Context(), object, 100)
		if b.reader.Name(t.Context(), []*Location{at}); !strings.Contains(fmt.Sprint(object.Err), want) || object != b.open(path) ||
			at.Rule != (unwind.Rule{}) || len(at.Frames()) != 1 || at.Frames()[0].Module.Path != path {
			t.Errorf("%s: %v, %+v", path, object.Err, at.Frames())
		}
	}
	odd := b.Write("line\nand \xff", b.read(b.path("program")))
	if got := b.atSymbol(b.open(odd), "leaf"); got.Symbol != "leaf" || len(b.helpers()) != 1 {
		t.Errorf("then %+v, from %d helpers", got, len(b.helpers()))
	}
}

func TestTheHelperHoldsNoFileAndEndsOnClose(t *testing.T) {
	b := newBench(t).watched()
	b.build("gcc -g", "chain.c")
	b.Must("objcopy", "--only-keep-debug", "program", "debug")
	b.Must("objcopy", "--strip-all", "--add-gnu-debuglink=debug", "program", "stripped")
	leaf := b.reader.At(t.Context(), b.open(b.path("stripped")), b.atSymbol(b.open(b.path("program")), "leaf").Address)
	b.reader.Name(t.Context(), []*Location{leaf})
	helper := b.helpers()[0]
	held := b.read(fmt.Sprintf("/proc/%d/maps", helper)) + b.Must("ls", "-l", fmt.Sprintf("/proc/%d/fd", helper))
	if strings.Contains(held, b.Folder) || leaf.Frames()[0].Line == 0 {
		t.Errorf("it named %+v, and holds:\n%s", leaf.Frames(), held)
	}
	b.Must("rm", "debug")
	late := b.reader.At(t.Context(), leaf.Object, leaf.Address+1)
	if b.reader.Name(t.Context(), []*Location{late}); leaf.Object.LinesErr == nil || late.Frames()[0].Function != "leaf" {
		t.Errorf("without its debugging information: %+v, and no reason", late.Frames())
	}
	b.reader.Close()
	if b.awaitEnd(helper); b.open(b.path("stripped")).Err == nil || len(b.helpers()) != 1 {
		t.Error("another helper was started")
	}
}

func TestAHelperThatIsKilledIsReplacedAFewTimes(t *testing.T) {
	b := newBench(t).watched()
	b.build("gcc", "chain.c")
	leaf := b.atSymbol(b.open(b.path("program")), "leaf")
	for i := range mostFailures {
		rig.Check(t, unix.Kill(b.helpers()[i], unix.SIGKILL))
		b.awaitEnd(b.helpers()[i])
		if got := b.reader.At(t.Context(), leaf.Object, leaf.Address+1+uint64(i)); (got.Symbol == "leaf") != (i < mostFailures-1) {
			t.Errorf("after %d deaths: %+v, %v", i+1, got, leaf.Object.Err)
		}
	}
	if len(b.helpers()) != mostFailures || leaf.Object.Err == nil {
		t.Errorf("%d helpers, and %v", len(b.helpers()), leaf.Object.Err)
	}
}

func TestAFileThatHangsIsNotTriedAgain(t *testing.T) {
	b := newBench(t).watched()
	b.build("gcc", "chain.c")
	sound, hanging := b.open(b.path("program")), b.Write("hanging", b.read(b.path("program")))
	b.stop(b.helpers()[0])
	b.reader.patience[toOpen] = time.Millisecond
	b.open(hanging)
	b.reader.patience[toOpen] = patient
	if err := b.open(hanging).Err; !strings.Contains(fmt.Sprint(err), "longer than") || b.atSymbol(sound, "leaf").Symbol != "leaf" {
		t.Errorf("%v, and the sound one has %v", err, sound.Err)
	}
	b.awaitEnd(b.helpers()[0])
}

func TestACallerThatStopsWaitingCostsNoHelper(t *testing.T) {
	b := newBench(t).watched()
	b.build("gcc", "chain.c")
	leaf := b.atSymbol(b.open(b.path("program")), "leaf")
	b.stop(b.helpers()[0])
	for range 2 * mostFailures {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		b.reader.At(ctx, leaf.Object, leaf.Address+1)
		cancel()
	}
	rig.Check(t, unix.Kill(b.helpers()[0], unix.SIGCONT))
	if outer := b.atSymbol(leaf.Object, "outer"); outer.Symbol != "outer" || len(b.helpers()) != 1 ||
		b.reader.At(t.Context(), leaf.Object, leaf.Address+1).Symbol != "leaf" {
		t.Errorf("%+v, from %d helpers", outer, len(b.helpers()))
	}
}

func TestAResidentHelperIsNotTrusted(t *testing.T) {
	for script, isRefused := range map[string]bool{
		"exec yes": true, "exec cat /dev/zero": true, "exit": true, `exec yes '{"m":7}'`: true,
		`exec yes "$(printf '{"m":{"kind":"script","path":"/other","library":"%09999d"}}' 0)"`: false,
	} {
		reader := NewHelper("/bin/sh", "-c", script).NewReader()
		got := reader.Open(t.Context(), Mapped{Path: "/lib.so"})
		if reader.Close(); (got.Err != nil) != isRefused || got.Module.Kind != "" || got.Module.Path != "/lib.so" ||
			len(got.Module.Library) > nameLimit {
			t.Errorf("%s: %.200v", script, got)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	b, helper := newBench(t), resident{images: map[identity]*image{}}
	b.build("gcc -g", "chain.c")
	ask := func(verb verb, id identity, path string) reply {
		return helper.answer(request{Verb: verb, Identity: id, File: b.mapped(path), Path: []byte(path)})
	}
	older := ask(toOpen, identity{}, b.Write("older", b.read(b.path("program")))).Identity
	newer := ask(toOpen, identity{}, b.path("program")).Identity
	if helper.makeRoom(2 * helper.images[newer].weight); len(helper.images) != 2 || helper.images[newer].debug != nil {
		t.Error("the debugging information did not go first")
	}
	if helper.makeRoom(0); !ask(toLocate, older, b.Folder).IsUnknown || ask(toLocate, newer, b.Folder).IsUnknown {
		t.Error("the older file did not go next")
	}
	leaf := b.atSymbol(b.open(b.path("program")), "leaf")
	b.reader.weight = mostRemembered + 1
	if next := b.reader.At(t.Context(), leaf.Object, leaf.Address+1); next.Symbol != "leaf" || len(b.reader.locations) != 1 {
		t.Errorf("a full reader gave %+v, and holds %d", next, len(b.reader.locations))
	}
}

func TestLongNamesComeInSeveralReplies(t *testing.T) {
	addresses, calls := make([]uint64, 4000), make([][]name, 4000)
	for i := range calls {
		calls[i] = []name{{File: fmt.Sprint(i, strings.Repeat("\x01", 2*nameLimit)), Line: 1}}
	}
	got := new(image).name(addresses, calls)
	line, err := json.Marshal(got)
	if named := len(got.Calls) / (1 + callWords); err != nil || len(line) > namesReplyLimit || named == 0 || named == len(calls) {
		t.Errorf("%d addresses in %d bytes: %v", named, len(line), err)
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(`{"s":[{"a":1,"f":"f","k":"blas","r":{"k":1,"c":{"h":2,"b":7,"o":8},"r":{"h":3,"b":128,"o":-8}}}],` +
		`"c":[1,0,1,7,1,0],"t":["f","f.c"]}`)
	f.Fuzz(func(t *testing.T, line string) {
		var got reply
		if json.Unmarshal([]byte(line), &got) != nil {
			return
		}
		reader, location := Helper{}.NewReader(), &Location{Object: &Object{}}
		defer reader.Close()
		for _, found := range got.Spots {
			reader.fill(location, found)
		}
		reader.takeCalls(got, []*Location{location, location})
		unwind.Walk(unwind.FromPointers(64, 1), []byte(line), func(_, _ uint64) *unwind.Rule { return &location.Rule })
		frames := location.Frames()
		for _, frame := range frames {
			longest := max(len(frame.Function), len(frame.File), len(frame.Module.Library))
			if len(frames) > mostInlined || longest > nameLimit || frame.Line < 0 {
				t.Fatalf("%d frames, with %+v", len(frames), frame)
			}
		}
	})
}

// smallLibrary is a seed.
func smallLibrary(f *testing.F) string {
	shell := rig.NewShell(f)
	shell.Must("gcc", "-g", "-O2", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro", "-o", "lib.so", source("chain.c"))
	return filepath.Join(shell.Folder, "lib.so")
}

func FuzzELF(f *testing.F) {
	seed, err := os.ReadFile(smallLibrary(f))
	rig.Check(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, content []byte) {
		handle, err := unix.MemfdCreate("fuzzed", unix.MFD_CLOEXEC)
		rig.Check(t, err)
		_, err = unix.Write(handle, content)
		defer func() { rig.Check(t, errors.Join(err, unix.Close(handle))) }()
		file := bench{Shell: rig.Shell{T: t}}.mapped(descriptorPath(handle))
		asked := request{Verb: toOpen, Path: []byte(file.Path), File: file}
		helper := resident{images: map[identity]*image{}}
		asked.Identity, asked.Verb = helper.answer(asked).Identity, toLocate
		for offset := uint64(0); offset < 4096; offset += 61 {
			asked.Offsets = append(asked.Offsets, offset)
		}
		for _, found := range helper.answer(asked).Spots {
			asked.Addresses = append(asked.Addresses, found.Address)
		}
		asked.Verb = toName
		if line, err := json.Marshal(helper.answer(asked)); err != nil || len(line) > namesReplyLimit {
			t.Errorf("%d bytes: %v", len(line), err)
		}
	})
}

func FuzzDWARF(f *testing.F) {
	sound, err := examine(smallLibrary(f), func(file binary) map[string][]byte {
		content := map[string][]byte{}
		for name, section := range file.debugSections() {
			content[name], _ = section.Data()
		}
		return content
	})
	rig.Check(f, err)
	f.Add(sound["abbrev"], sound["info"], sound["line"], sound["rnglists"])
	addresses := make([]uint64, 256)
	for i := range addresses {
		addresses[i] = uint64(16 * i)
	}
	f.Fuzz(func(t *testing.T, abbrev, info, line, ranges []byte) {
		sections := map[string][]byte{
			"abbrev": abbrev, "info": info, "line": line, "rnglists": ranges, "str": sound["str"], "line_str": sound["line_str"],
		}
		for _, found := range callsIn(sections, addresses) {
			if calls := readableCalls(found, "", readable); len(calls) == 0 || len(calls) > mostInlined {
				t.Fatalf("%d calls", len(calls))
			}
		}
	})
}

func TestAContainersLibraryIsReadThroughItsProcess(t *testing.T) {
	b := newBench(t)
	if b.Run("unshare", "-rm", "true").Status != 0 {
		t.Skip("this user cannot have mounts of its own")
	}
	b.build("gcc", "chain.c")
	b.Must("mkdir", "inside")
	pid := b.startWaiting("unshare", "-rm", "sh", "-c",
		`cd "$0" && mount -t tmpfs none inside && cp program inside && exec inside/program "$1"`, b.Folder)
	file := b.codeOf(pid)[0].file
	file.IsProgram = false // so that it is not found as the process's program
	if got := b.reader.Open(t.Context(), file); got.Err != nil || file.Path != b.path("inside/program") {
		t.Errorf("%s: %v", file.Path, got.Err)
	}
}

func TestAReaderSeesOnlyWhatItsUserMay(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can run a helper as another user")
	}
	b := newBench(t)
	b.build("gcc", "chain.c")
	b.Must("chmod", "700", "program")
	b.reader = NewHelper("/proc/self/exe", serveWord).As(&syscall.Credential{Uid: 65534, Gid: 65534}).NewReader()
	defer b.reader.Close()
	private := b.reader.Open(t.Context(), b.codeOf(b.startWaiting(b.path("program")))[0].file)
	public, vdso := b.open("/bin/sh"), b.reader.Open(t.Context(), Mapped{Path: vdsoPath})
	if !strings.Contains(fmt.Sprint(private.Err), "permission denied") || public.Err != nil || vdso.Err != nil {
		t.Errorf("root's program: %v; the shell: %v; the vDSO: %v", private.Err, public.Err, vdso.Err)
	}
}
