package collector

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/trace"
)

// plantTraced writes a living rank whose trace has so many bytes, all zero. It returns the segment and the trace's path.
func plantTraced(t *testing.T, folder string, rank, size int32, header segment.TraceHeader, bytes int64) (*os.File, string) {
	l := soundRank(rank, size, 1)
	l.Header.NotesUsed = uint32(copy(l.Notes[:], segment.NoteTrace+"\x00\x00\x00"))
	file := plant(t, folder, l)
	path := sibling(file.Name(), segment.SuffixTrace)
	must(t, os.WriteFile(path, unsafe.Slice((*byte)(unsafe.Pointer(&header)), unsafe.Sizeof(header)), 0o600))
	must(t, os.Truncate(path, int64(unsafe.Sizeof(header))+bytes))
	return file, path
}

func TestTracesWaitForTheirRanksAndWeighOnAHarvest(t *testing.T) {
	const size, bytes = 3, 33 << 20
	folder, ranks := watchFolder(t)
	var files []*os.File
	for rank := range int32(size) {
		file, _ := plantTraced(t, folder, rank, size, segment.TraceHeader{Format: trace.Format, Written: bytes}, bytes)
		files = append(files, file)
	}
	for _, name := range []string{"orphan.trace", "early.trace", "early.starting"} {
		must(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	take := func() (traces int, left int) {
		harvest, err := ranks.Harvest("n", false)
		must(t, err)
		for _, find := range harvest.Finds {
			if got := find.Worlds[0].Ranks[0].Trace; got != nil && got.Size > bytes && got.End == profile.TraceKilled {
				traces++
			}
		}
		must(t, harvest.Discard())
		entries, _ := os.ReadDir(folder)
		return traces, len(entries)
	}
	got := fmt.Sprintln(take())
	if rank := ranks.Snapshot("n").Worlds[0].Ranks[0]; rank.Trace != nil {
		t.Errorf("a snapshot has %+v", rank.Trace)
	}
	for _, file := range files {
		must(t, file.Close())
	}
	if got += fmt.Sprintln(take()) + fmt.Sprintln(take()); got != "0 8\n2 4\n1 2\n" {
		t.Errorf("traces taken and files left, by harvest:\n%s", got)
	}
}

func TestABadTraceCostsOnlyItself(t *testing.T) {
	sound := segment.TraceHeader{Format: trace.Format, Written: 100}
	replace := func(with func(path string) error) func(string) {
		return func(path string) { must(t, os.Remove(path)); must(t, with(path)) }
	}
	for _, c := range []struct {
		header segment.TraceHeader
		spoil  func(path string)
		said   string
	}{
		{segment.TraceHeader{Format: trace.Format, Written: 101}, nil, "cut short"},
		{segment.TraceHeader{Format: trace.Format, Written: 1<<20 + 1}, nil, "probe.trace_limit of 1 MiB"},
		{segment.TraceHeader{Format: trace.Format, Written: 1 << 60}, nil, "malformed"},
		{segment.TraceHeader{Format: trace.Format, UnitBits: 64}, nil, "malformed"},
		{segment.TraceHeader{Format: trace.Format + 1}, nil, "it has format 2"},
		{sound, replace(func(string) error { return nil }), "no such file"},
		{sound, replace(func(path string) error { return unix.Mkfifo(path, 0o600) }), "not a plain file"},
		{sound, replace(func(path string) error { return os.Symlink(sibling(path, segment.SuffixRecording), path) }), "not a plain file"},
	} {
		folder, ranks := watchFolder(t)
		ranks.mostTrace = 1 << 20
		if _, path := plantTraced(t, folder, 0, 1, c.header, 100); c.spoil != nil {
			c.spoil(path)
		}
		harvest, err := ranks.Harvest("n", true)
		must(t, err)
		must(t, harvest.Discard())
		got := harvest.Merged()
		left, _ := os.ReadDir(folder)
		if rank := got.Worlds[0].Ranks[0]; rank.Trace != nil || len(rank.Calls) != 1 || !strings.Contains(fmt.Sprint(got.Gaps), c.said) || len(left) > 0 {
			t.Errorf("want %q: %+v, %+v, and %d files left", c.said, rank.Trace, got.Gaps, len(left))
		}
	}
}

func TestWhatANodeSendsOfManyProgramsTraces(t *testing.T) {
	const limit = 256 << 20
	piece := func(size int, bytes int64) *profile.World {
		return &profile.World{Size: size, Ranks: []profile.Rank{{Trace: &profile.Trace{Data: io.NewSectionReader(nil, 0, bytes)}}}}
	}
	for _, c := range []struct {
		name   string
		pieces []*profile.World
		sent   int
	}{
		{"a small program, and one at its cap", append([]*profile.World{piece(4, 1<<20)}, slices.Repeat([]*profile.World{piece(4, limit/4)}, 8)...), 5},
		{"one of 1,000 nodes", slices.Repeat([]*profile.World{piece(1000, limit/1000)}, 100), 3},
	} {
		budget, sent := newTraceBudget(limit), 0
		for _, world := range c.pieces {
			if part := budget.admit(world); part.TraceBytes() > 0 {
				sent++
			} else if !strings.Contains(fmt.Sprint(part.Gaps), "trace_job_limit") {
				t.Errorf("%s: %+v", c.name, part.Gaps)
			}
		}
		if sent != c.sent {
			t.Errorf("%s: %d were sent, want %d", c.name, sent, c.sent)
		}
	}
}
