package userfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"commprof/test/rig"
)

type files = map[string]string

func text(content string) Content { return Bytes([]byte(content)) }

// enter moves to a new folder with the files.
func enter(t *testing.T, present files) {
	t.Chdir(t.TempDir())
	for name, content := range present {
		rig.Check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		rig.Check(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

func found(t *testing.T) files {
	all := files{}
	rig.Check(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if target, err := os.Readlink(name); err == nil {
			all[name] = "-> " + target
		} else if entry.Type().IsRegular() {
			content, _ := os.ReadFile(name)
			all[name] = string(content)
		} else if !entry.IsDir() || strings.HasPrefix(name, ".commprof") {
			all[name] = entry.Type().String()
		}
		return err
	}))
	return all
}

func expect(t *testing.T, want files) {
	t.Helper()
	if difference := cmp.Diff(want, found(t)); difference != "" {
		t.Error(difference)
	}
}

func write(t *testing.T, path, content string) Moves {
	t.Helper()
	rig.Check(t, Check(path))
	moves, err := Write(path, Private, text(content))
	rig.Check(t, err)
	return moves
}

// onEachFileSystem also tries what is left where renameat2 is refused.
func onEachFileSystem(t *testing.T, test func(t *testing.T, newSet func() *Set)) {
	for name, rename := range map[string]func(from, to string) error{"local": renameToFree, "network": renameOverClaim} {
		t.Run(name, func(t *testing.T) {
			test(t, func() *Set {
				set := NewSet(".", Private, "p.data", "r.txt", "r.pdf")
				set.rename = rename
				return set
			})
		})
	}
}

func TestAnEarlierFileKeepsItsExtension(t *testing.T) {
	long := strings.Repeat("é", 125)
	for name, want := range (files{
		"a.html": "a.earlier-1.html", "hosts": "hosts.earlier-1", "t.1.json.GZ": "t.1.earlier-1.json.GZ", ".hidden": ".hidden.earlier-1",
		"[a]*.txt": "[a]*.earlier-1.txt", long + ".html": long[:232] + ".earlier-1.html", "a." + long: "a." + long[:234] + ".earlier-1",
	}) {
		enter(t, files{name: "old"})
		if moves := write(t, name, "new"); len(moves) != 1 || moves[0] != want {
			t.Errorf("%s went to %q", name, moves)
		}
		expect(t, files{name: "new", want: "old"})
	}
}

func TestAHigherNumberIsLaterAndARepeatLeavesNoCopy(t *testing.T) {
	enter(t, files{"a.txt": "8", "a.earlier-7.txt": "7", "a.earlier-99999999999999999999.txt": "odd"})
	write(t, "a.txt", "9")
	write(t, "a.txt", "9")
	expect(t, files{"a.txt": "9", "a.earlier-8.txt": "8", "a.earlier-7.txt": "7", "a.earlier-99999999999999999999.txt": "odd"})
}

func TestANamedFilesLinksAreFollowedAndSurvive(t *testing.T) {
	enter(t, files{"web/site/index": "", "web/a.html": "old"})
	rig.Check(t, errors.Join(os.Symlink("web/site", "site"), os.Symlink("../a.html", "site/up"), os.Link("web/a.html", "hard"),
		os.Symlink("web/new.html", "dangling"), os.Symlink("loop", "loop")))
	write(t, "site/up", "new")
	write(t, "dangling", "made")
	if _, err := Write("loop", Private, text("x")); !errors.Is(err, unix.ELOOP) {
		t.Errorf("a loop: %v", err)
	}
	expect(t, files{
		"site": "-> web/site", "web/site/index": "", "web/site/up": "-> ../a.html", "web/a.html": "new", "web/a.earlier-1.html": "old",
		"hard": "old", "dangling": "-> web/new.html", "web/new.html": "made", "loop": "-> loop",
	})
}

func TestStreamsAreWrittenWhereTheyAre(t *testing.T) {
	enter(t, files{"from-mktemp": ""})
	rig.Check(t, unix.Mkfifo("pipe", 0o600))
	pipe, err := os.OpenFile("pipe", os.O_RDONLY|unix.O_NONBLOCK, 0)
	rig.Check(t, err)
	log, err := os.Create("log")
	rig.Check(t, err)
	_, _ = log.WriteString("before ")
	for _, path := range []string{"from-mktemp", "pipe", fmt.Sprint("/dev/fd/", log.Fd())} {
		write(t, path, "new")
	}
	_, _ = log.WriteString(" after")
	if got, _ := io.ReadAll(pipe); string(got) != "new" {
		t.Errorf("the pipe gave %q", got)
	}
	if info, _ := os.Stat("from-mktemp"); info.Mode() != Private {
		t.Errorf("the empty file became %v", info.Mode())
	}
	expect(t, files{"from-mktemp": "new", "pipe": "p---------", "log": "before new after"})
}

func TestAStrangersEmptyFileGetsNothing(t *testing.T) {
	enter(t, files{"a.txt": ""})
	if os.Chown("a.txt", os.Geteuid()+1, -1) != nil {
		t.Skip("needs root, to give a file away")
	}
	write(t, "a.txt", "new")
	expect(t, files{"a.txt": "new", "a.earlier-1.txt": ""})
}

func TestAFullDiskChangesNothing(t *testing.T) {
	before := files{"a.txt": "old", "empty": ""}
	enter(t, before)
	for _, name := range []string{"a.txt", "empty", "new"} {
		_, err := Write(name, Private, func(out io.Writer) error { return errors.Join(text("half")(out), unix.ENOSPC) })
		if fmt.Sprint(err) != "write "+name+": no space left on device" {
			t.Errorf("%s: %v", name, err)
		}
	}
	expect(t, before)
}

func TestASetMovesWhateverHasItsNames(t *testing.T) {
	onEachFileSystem(t, func(t *testing.T, newSet func() *Set) {
		enter(t, files{"thesis": "mine", "r.pdf/inside": "mine too", "r.earlier-3.txt": "old"})
		rig.Check(t, errors.Join(os.Symlink("thesis", "p.data"), unix.Mkfifo("r.txt", 0o600)))
		set := newSet()
		rig.Check(t, errors.Join(set.Write("p.data", text("first")), set.Write("p.data", text("second")),
			os.WriteFile("r.txt", []byte("meanwhile"), 0o600), set.Write("r.txt", text("report")),
			os.WriteFile("p.data", []byte("written over"), 0o600), set.Write("p.data", text("third"))))
		expect(t, files{
			"thesis": "mine", "r.earlier-3.txt": "old", "p.earlier-4.data": "-> thesis", "r.earlier-4.txt": "p---------",
			"r.earlier-4.pdf/inside": "mine too", "r.earlier-5.txt": "meanwhile", "p.earlier-6.data": "written over",
			"p.data": "third", "r.txt": "report",
		})
	})
}

func TestSetsWrittenAtOnceStayWholeAndApart(t *testing.T) {
	onEachFileSystem(t, func(t *testing.T, newSet func() *Set) {
		const runs = 8
		enter(t, nil)
		var begun, ended sync.WaitGroup
		begun.Add(runs)
		for run := range runs {
			ended.Go(func() {
				set, content := newSet(), text(fmt.Sprint("run ", run))
				err := set.Write("p.data", text(fmt.Sprint("draft ", run)))
				begun.Done()
				begun.Wait() // all but one have been moved aside by now
				err = errors.Join(err, set.Write("p.data", content), set.Write("r.txt", content), set.Write("r.pdf", content))
				if err != nil {
					t.Error(err)
				}
			})
		}
		ended.Wait()
		all, seen := found(t), map[string]bool{}
		for number := range runs {
			of := func(name string) string { return all[filepath.Clean(newSet().path(name, number))] }
			seen[of("p.data")] = true
			if of("p.data") != of("r.txt") || of("p.data") != of("r.pdf") {
				t.Errorf("number %d is mixed", number)
			}
		}
		if len(all) != 3*runs || len(seen) != runs {
			t.Errorf("%q", all)
		}
	})
}

func TestACrashsLockDelaysOnlyOnce(t *testing.T) {
	enter(t, nil)
	rig.Check(t, os.Mkdir(".commprof-lock", 0o700))
	write(t, "a.txt", "new")
	expect(t, files{"a.txt": "new"})
}
