package segment

import (
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"commprof/profile"
)

// blockedRank is rank 1 of 2 with a 2 GHz clock. It left MPI_Init at 1 s, sent for 2 s, and entered MPI_Recv at 5 s.
func blockedRank() *Decoder {
	const second = 2e9
	d := &Decoder{}
	l := &d.Layout
	l.Header = Header{
		Rank: 1, Size: 2, StartWall: 100e9, StartTicks: 7, TicksPerSecond: second,
		RunBegin: 7 + second, ThreadsUsed: 2, ThreadsOverlap: 1, ModulesUsed: 1,
	}
	copy(l.CallNames[:], "MPI_Send MPI_Recv")
	l.Modules[0] = Module{Base: 0x1000, Start: 0x1100, End: 0x2000}
	copy(l.Modules[0].Path[:], "/app")
	l.Threads[0] = Thread{Call: 2, Site: 0x1300, Since: 7 + 5*second, Ticks: 2 * second}
	l.Threads[1] = Thread{Ticks: second}
	l.Cells[9] = Cell{Tag: 1<<TagThread | 4<<TagClass | 1, Site: 0x1200, Count: 4, Bytes: 20, Ticks: 2 * second, MinTicks: second / 4}
	l.Peers[3], l.Peers[8] = Peer{Tag: 1<<TagThread | 1, Messages: 3, Bytes: 15}, Peer{Tag: 2<<TagThread | 1, Messages: 1, Bytes: 5}
	return d
}

func TestAKilledRankKeepsItsOpenCall(t *testing.T) {
	got, err := blockedRank().Decode("n1", time.Unix(111, 0))
	if err != nil {
		t.Fatal(err)
	}
	want := &profile.World{
		Size: 2, Executable: "/app", Start: time.Unix(100, 0), End: time.Unix(111, 0),
		Ranks: []profile.Rank{{
			Rank: 1, Node: "n1", LastCall: "MPI_Recv", LastCallTime: 6 * time.Second,
			Begin: time.Unix(101, 0), Run: 10 * time.Second, MPI: 8 * time.Second,
			Calls: []profile.CallTotal{
				{Call: "MPI_Recv", Count: 1, Time: 6 * time.Second}, {Call: "MPI_Send", Count: 4, Bytes: 20, Time: 2 * time.Second},
			},
			Peers: []profile.Peer{{To: 0, Messages: 4, Bytes: 20}},
		}},
		Cells: []profile.Cell{
			{
				CellKey: profile.CellKey{Call: "MPI_Send", Family: "send", Site: profile.Site{Module: "/app", Offset: 0x200}, SizeClass: 4},
				Count:   4, Bytes: 20, Time: 2 * time.Second, Fastest: time.Second / 4, Floor: time.Second,
			},
			{CellKey: profile.CellKey{Call: "MPI_Recv", Family: "receive", Site: profile.Site{Module: "/app", Offset: 0x300}},
				Count: 1, Time: 6 * time.Second},
		},
	}
	if difference := cmp.Diff(want, got.Worlds[0]); difference != "" {
		t.Error(difference)
	}
}

func TestARankNeverSeenAliveEndsAtItsLastCall(t *testing.T) {
	got, err := blockedRank().Decode("n1", time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	if rank := got.Worlds[0].Ranks[0]; rank.Run != 4*time.Second || rank.MPI != 2*time.Second {
		t.Errorf("%+v", rank)
	}
}

// A user can write anything to a segment. What is accepted must still be a profile that can be stored.
func FuzzDecode(f *testing.F) {
	var l Layout
	ones := []byte(
		"\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")
	for _, table := range []uintptr{
		0, unsafe.Offsetof(l.Threads), unsafe.Offsetof(l.Cells), unsafe.Offsetof(l.Peers),
		unsafe.Offsetof(l.Modules), unsafe.Offsetof(l.Stacks),
		unsafe.Offsetof(l.Header.PausedSince), unsafe.Offsetof(l.FirstUsage), unsafe.Offsetof(l.Variables), unsafe.Offsetof(
			l.Events), unsafe.Offsetof(l.Counted), unsafe.Offsetof(l.Regions), unsafe.Offsetof(l.Notes),
	} {
		for offset := uintptr(0); offset < 80; offset += 16 {
			f.Add(uint32(table+offset), ones[:8])
			f.Add(uint32(table+offset+8), ones)
		}
	}
	f.Fuzz(func(t *testing.T, offset uint32, garbage []byte) {
		d := countedRank()
		d.Header.RegionsUsed, d.Header.VariablesUsed, d.Header.NotesUsed = 3, 2, 100
		memory := unsafe.Slice((*byte)(unsafe.Pointer(&d.Layout)), unsafe.Sizeof(d.Layout))
		copy(memory[int(offset)%len(memory):], garbage)
		if p, err := d.Decode("n1", time.Unix(111, 0)); err == nil {
			if _, err := profile.Merge(p).Encode(); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestThreadsAddUpUnlessTheyMayOverlap(t *testing.T) {
	for overlap, want := range map[uint64]time.Duration{
		0: 3 * time.Second, 1: 2 * time.Second, 1 + 2e9: 2 * time.Second, 1 + 5e9: 2500 * time.Millisecond, 1 + 6e9: 3 * time.Second,
	} {
		d := blockedRank()
		d.Header.ThreadsOverlap = overlap
		d.Cells[10] = Cell{Tag: 2<<TagThread | 1, Count: 1, Ticks: d.Threads[1].Ticks}
		got, err := d.Decode("n1", time.Time{})
		if err != nil || got.Worlds[0].Ranks[0].MPI != want || slices.ContainsFunc(got.Gaps, func(gap profile.Gap) bool {
			return !gap.BesideMPI
		}) != (want < 3*time.Second) {
			t.Errorf("overlap %d: %+v, %+v, %v", overlap, got.Worlds[0].Ranks, got.Gaps, err)
		}
	}
}
