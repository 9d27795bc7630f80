package segment

import (
	"os"
	"path/filepath"
	"testing"
	"time"
	"unsafe"

	"commprof/profile"
)

const tick = uint64(time.Second)

// script plays a rank that began at 100 s by the wall clock, and whose own clock counts nanoseconds from then.
type script struct {
	*testing.T
	*Layout
	file *File
}

func newScript(t *testing.T) script {
	file, err := os.Create(filepath.Join(t.TempDir(), "segment"))
	if err != nil {
		t.Fatal(err)
	}
	header := Header{Size: 1, StartWall: 100e9, TicksPerSecond: tick, ThreadsUsed: 1, RegionsUsed: 1}
	s := script{t, &Layout{Header: header}, &File{file: file}}
	copy(s.CallNames[:], "MPI_Recv")
	t.Cleanup(func() { _ = s.file.Close() })
	return s
}

func at(seconds time.Duration) time.Time { return time.Unix(100, 0).Add(seconds * time.Second) }

func (s script) write() {
	s.file.Header = s.Header
	if _, err := s.file.file.WriteAt(unsafe.Slice((*byte)(unsafe.Pointer(s.Layout)), Size), 0); err != nil {
		s.Fatal(err)
	}
}

func (s script) look(seconds time.Duration, stopped bool, runnable time.Duration) {
	s.write()
	s.file.noteState(at(seconds), stopped, runnable*time.Second)
}

func (s script) decode(lastAlive time.Time) (*profile.World, profile.Rank) {
	s.write()
	part, err := s.file.Decode(new(Decoder), "n", lastAlive)
	if err != nil {
		s.Fatal(err)
	}
	return part.Worlds[0], part.Worlds[0].Ranks[0]
}

// The rank spins for 20 s in a region, of which 2 in MPI, and is stopped from 11 s to 111 s.
func TestAStopIsTakenFromWhereItWasBooked(t *testing.T) {
	for name, c := range map[string]struct {
		seen   Thread
		inCall uint64
	}{
		"at work":                     {Thread{}, 0},
		"in a call":                   {Thread{Call: 1, Site: 9, Since: 10 * tick}, 100},
		"before its slot showed that": {Thread{}, 100},
		"after it had read its clock": {Thread{Call: 1, Site: 9, Since: 10 * tick}, 0},
	} {
		s := newScript(t)
		s.look(10, false, 10)
		s.Threads[0], s.Threads[0].Region = c.seen, 1
		s.look(14, true, 11)
		if look, _ := s.file.Look(new(Viewer), at(60)); look.Activity != profile.Stopped || look.Elapsed != 11*time.Second {
			t.Errorf("%s: while stopped, %+v", name, look)
		}
		s.look(110, true, 11)
		spent := (2 + c.inCall) * tick
		s.Threads[0] = Thread{Since: 113 * tick, Ticks: spent, Region: 1}
		s.Cells[3] = Cell{Tag: 1<<TagThread | 1<<TagRegion | 1, Site: 9, Count: 1, Ticks: spent, MinTicks: spent}
		s.Stacks[5] = Stack{Hash: 1, Call: 1, Ticks: spent}
		s.look(114, false, 14)
		s.Header.RunEnd, s.Regions[1].Ticks, s.Threads[0].Region, s.Threads[0].RegionSince = 120*tick, 120*tick, 0, 120*tick
		world, rank := s.decode(at(120))
		if rank.Run != 20*time.Second || rank.MPI != 2*time.Second || rank.Stopped != 100*time.Second || rank.Visits[0].Time != rank.Run ||
			world.Cells[0].Time != rank.MPI || world.Stacks[0].Time != rank.MPI || !world.End.Equal(at(120)) {
			t.Errorf("%s: %+v", name, world)
		}
	}
}

func TestManyStopsAreNoHang(t *testing.T) {
	s := newScript(t)
	s.Threads[0] = Thread{Call: 1, Since: 10 * tick}
	s.look(10, false, 10)
	for turn := range time.Duration(50) {
		s.look(13+40*turn, true, 11+2*turn)
		s.look(48+40*turn, true, 11+2*turn)
		s.look(50+40*turn, false, 12+2*turn)
	}
	look, _ := s.file.Look(new(Viewer), at(2010))
	if _, rank := s.decode(at(2010)); look.For != 100*time.Second || rank.LastCallTime != look.For || rank.Stops != 50 {
		t.Errorf("%+v, %+v", look, rank)
	}
}

func TestSettingTheClockDoesNotLengthenAKilledRank(t *testing.T) {
	s := newScript(t)
	s.file.opened = time.Now()
	s.Header.StartWall = s.file.opened.UnixNano()
	// Go has no other way to make a time whose two clocks disagree: an hour has passed by the wall, and 5 s in truth.
	killed := s.file.opened.Add(time.Hour)
	(*struct{ wall, monotonic int64 })(unsafe.Pointer(&killed)).monotonic -= int64(time.Hour - 5*time.Second)
	if _, rank := s.decode(killed); rank.Run != 5*time.Second {
		t.Errorf("it ran for %v", rank.Run)
	}
}

func TestWhatWasBarelyReadOfAKilledRankIsUnknown(t *testing.T) {
	for lastCall, known := range map[uint64]bool{tick / 100: false, 50 * tick: true} {
		s := newScript(t)
		s.Threads[0], s.FirstUsage, s.LastUsage = Thread{Call: 1, Since: lastCall}, Usage{Ticks: 1}, Usage{Ticks: lastCall, CPU: 5}
		s.Header.VariablesUsed, s.Variables[0] = 1, Variable{Class: ClassCounter, Reads: 1}
		s.Counted, s.Events[0] = Stretches{Number: 1, Ticks: lastCall}, Event{Terms: 1, Name: [128]byte{'e'}}
		world, rank := s.decode(at(60))
		if rank.Usage.Span > 0 != known || len(world.Variables) > 0 != known || len(world.Events) > 0 != known {
			t.Errorf("with a last call at %d ns: %+v", lastCall, world)
		}
	}
}
