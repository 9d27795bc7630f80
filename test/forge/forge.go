// Package forge writes segments as the probe would, for tests to spoil.
package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
	"commprof/test/rig"
)

// Rank has sent seven messages from each of some sites, to as many peers.
func Rank(rank, size int32, sites int) *segment.Layout {
	l := &segment.Layout{}
	l.Header = segment.Header{
		Magic: segment.Magic, Version: segment.Version, Rank: rank, Size: size, StartWall: time.Now().Add(-time.Minute).UnixNano(),
		TicksPerSecond: 1e9, RunBegin: 1, ThreadsUsed: 1, ModulesUsed: 1,
	}
	copy(l.Header.Key[:], "key")
	copy(l.CallNames[:], "MPI_Send MPI_Recv MPI_Test")
	l.Modules[0] = segment.Module{Start: 1, End: 1 << 40}
	copy(l.Modules[0].Path[:], "/no/such/app")
	for i := range uint64(sites) {
		l.Cells[i] = segment.Cell{Tag: 1<<segment.TagThread | 1, Site: 1 + i*i*7919, Count: 7, Ticks: i * 104729 % 1e6}
		l.Peers[i] = segment.Peer{Tag: 1<<segment.TagThread | (i%uint64(size) + 1), Messages: 7}
	}
	return l
}

func bytesOf(l *segment.Layout) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(l)), unsafe.Sizeof(*l))
}

// Plant writes a segment. Its rank is alive until the returned file is closed.
func Plant(t testing.TB, folder string, l *segment.Layout) *os.File {
	t.Helper()
	file, err := os.OpenFile(filepath.Join(folder, fmt.Sprint(l.Header.Rank, "-", l.Header.StartWall, segment.SuffixRecording)),
		os.O_RDWR|os.O_CREATE, 0o600)
	rig.Check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	rig.Check(t, unix.Flock(int(file.Fd()), unix.LOCK_EX))
	_, err = file.Write(bytesOf(l))
	rig.Check(t, err)
	return file
}
