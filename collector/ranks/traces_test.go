package ranks

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/test/forge"
	"commprof/test/rig"
)

// plantTraced writes a living rank whose trace has so many bytes, all zero. It returns the segment and the trace's path.
func plantTraced(t *testing.T, folder string, rank, size int32, header segment.TraceHeader, bytes int64) (*os.File, string) {
	l := forge.Rank(rank, size, 1)
	l.Header.NotesUsed = uint32(copy(l.Notes[:], segment.NoteTrace+"\x00\x00\x00"))
	file := forge.Plant(t, folder, l)
	path := sibling(file.Name(), segment.SuffixTrace)
	rig.Check(t, os.WriteFile(path, unsafe.Slice((*byte)(unsafe.Pointer(&header)), unsafe.Sizeof(header)), 0o600))
	rig.Check(t, os.Truncate(path, int64(unsafe.Sizeof(header))+bytes))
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
		rig.Check(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	take := func() (traces int, left int) {
		found := collect(t, ranks, false)
		for _, world := range found.Worlds {
			for _, rank := range world.Ranks {
				if got := rank.Trace; got != nil && got.Size > bytes && got.End == profile.TraceKilled {
					traces++
				}
			}
		}
		entries, _ := os.ReadDir(folder)
		return traces, len(entries)
	}
	got := fmt.Sprintln(take())
	if rank := ranks.Snapshot("n")[0].Worlds[0].Ranks[0]; rank.Trace != nil {
		t.Errorf("a snapshot has %+v", rank.Trace)
	}
	for _, file := range files {
		rig.Check(t, file.Close())
	}
	if got += fmt.Sprintln(take()) + fmt.Sprintln(take()); got != "0 8\n2 4\n1 2\n" {
		t.Errorf("traces taken and files left, by harvest:\n%s", got)
	}
}

func TestABadTraceCostsOnlyItself(t *testing.T) {
	sound := segment.TraceHeader{Format: trace.Format, Written: 100}
	replace := func(with func(path string) error) func(string) {
		return func(path string) { rig.Check(t, os.Remove(path)); rig.Check(t, with(path)) }
	}
	for _, c := range []struct {
		header segment.TraceHeader
		spoil  func(path string)
		said   string
	}{
		{segment.TraceHeader{Format: trace.Format, Written: 101}, nil, "cut short"},
		{segment.TraceHeader{Format: trace.Format, Written: 1<<20 + 1}, nil, "probe.trace_limit of 1.0 MiB"},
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
		got := collect(t, ranks, true)
		left, _ := os.ReadDir(folder)
		if rank := got.Worlds[0].Ranks[0]; rank.Trace != nil || len(rank.Calls) != 1 || !explains(got, c.said) || len(left) > 0 {
			t.Errorf("want %q: %+v, %+v, and %d files left", c.said, rank.Trace, got.Gaps, len(left))
		}
	}
}
