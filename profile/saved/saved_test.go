package saved_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"commprof/profile"
	"commprof/profile/saved"
	"commprof/test/rig"
)

// write dates the file at so many seconds.
func write(t *testing.T, path string, written int64, job profile.Job) {
	t.Helper()
	rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	rig.Check(t, saved.Write(path, &profile.Profile{Job: job}))
	rig.Check(t, os.Chtimes(path, time.Time{}, time.Unix(written, 0)))
}

func part(folder, name string) string { return filepath.Join(folder, saved.PartsFolder, name) }

func TestRanksPartsMakeOneJob(t *testing.T) {
	folder := t.TempDir()
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	write(t, part(folder, "a.commprof"), 1, profile.Job{Nodes: "n2", State: "FAILED", ExitCode: "3:0", Start: at(11), End: at(30)})
	write(t, part(folder, "b.commprof"), 1, profile.Job{Nodes: "n2", State: "COMPLETED", ExitCode: "0:0", Start: at(10), End: at(20)})
	write(t, part(folder, "c.commprof"), 1, profile.Job{Nodes: "n1", State: "COMPLETED", ExitCode: "0:0", Start: at(12), End: at(25)})
	write(t, part(folder, ".d.commprof123"), 1, profile.Job{Nodes: "unfinished"})
	got, err := saved.Load(folder)
	rig.Check(t, err)
	if j := got.Job; j.Nodes != "n1,n2" || j.State != "FAILED" || j.ExitCode != "3:0" || !j.Start.Equal(at(10)) || !j.End.Equal(at(30)) {
		t.Errorf("%+v", j)
	}

	rig.Check(t, os.WriteFile(part(folder, "b.commprof"), []byte("damaged"), 0o600))
	if _, err := saved.Load(folder); !errors.Is(err, profile.ErrNotProfile) || !strings.Contains(err.Error(), "b.commprof") {
		t.Errorf("with a damaged part: %v", err)
	}
	if sound := saved.Parts(folder); len(sound) != 2 {
		t.Errorf("%d sound parts", len(sound))
	}
}

func TestTheLaterOfAFoldersUsesCounts(t *testing.T) {
	folder := t.TempDir()
	expect := func(want string) {
		t.Helper()
		if got, err := saved.Load(folder); err != nil || got.Job.Nodes != want {
			t.Errorf("got %+v and %v, want the nodes %s", got, err, want)
		}
	}
	if _, err := saved.Load(folder); err == nil || !strings.Contains(err.Error(), "holds no profile") {
		t.Errorf("an empty folder: %v", err)
	}
	if _, err := saved.Load(filepath.Join(folder, "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no such file: %v", err)
	}
	write(t, part(folder, "a.commprof"), 1, profile.Job{Nodes: "early"})
	write(t, filepath.Join(folder, profile.FileName), 2, profile.Job{Nodes: "whole"})
	expect("whole")
	write(t, part(folder, "b.commprof"), 3, profile.Job{Nodes: "late"})
	expect("late")
}

func TestOnlyTheLastJobsPartsCount(t *testing.T) {
	folder := t.TempDir()
	for _, next := range []struct {
		job, node  string
		start, end int64
		want       string
	}{
		{"", "a", 1, 2, "a"},
		{"", "b", 3, 4, "a,b"},
		{"7", "c", 5, 6, "c"},
		{"7", "d", 7, 9, "c,d"},  // a second step
		{"", "e", 8, 9, "c,d,e"}, // a rank without Slurm's variables
		{"7-run2", "f", 10, 12, "f"},
		{"8", "g", 11, 13, "g"},
		{"", "h", 14, 15, "h"},
	} {
		job := profile.Job{Nodes: next.node, Start: time.Unix(next.start, 0), End: time.Unix(next.end, 0)}
		write(t, saved.NewPartPath(folder, 0, next.job), next.end, job)
		if got, err := saved.Load(folder); err != nil || got.Job.Nodes != next.want {
			t.Errorf("after %+v: %+v, %v", next, got, err)
		}
	}
}

func TestTracesOfAnySizeOutliveTheirFile(t *testing.T) {
	for _, size := range []int{1, 5 << 20} { // the larger is left on the disk
		path, content, trace := filepath.Join(t.TempDir(), "p"), strings.Repeat("x", size), &profile.Trace{}
		rig.Check(t, trace.SetData(io.NewSectionReader(strings.NewReader(content), 0, int64(size))))
		rig.Check(t, saved.Write(path, &profile.Profile{Worlds: []*profile.World{{Size: 1, Ranks: []profile.Rank{{Trace: trace}}}}}))
		got, err := saved.Load(path)
		rig.Check(t, err)
		rig.Check(t, saved.Write(path, &profile.Profile{}))
		if read, err := io.ReadAll(got.Worlds[0].Ranks[0].Trace.Reader()); err != nil || string(read) != content {
			t.Errorf("read %d of %d bytes: %v", len(read), size, err)
		}
	}
}
