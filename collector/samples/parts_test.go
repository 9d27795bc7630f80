package samples

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"
	"time"

	"commprof/collector/symbols"
	"commprof/profile"
)

func TestStatusOfAProcessWithAnAwkwardName(t *testing.T) {
	got, name, ok := parseStatus([]byte("7 (a) S (b\n) R 3 7 7 0 -1 4194304 90 0 2 0 150 50 7 3 20 0 4 0 1234 5 66 99 1 2 3 0"))
	want := status{
		state: 'R', parent: 3, threads: 4, cpu: 2 * time.Second, system: 50 * tick, childrenCPU: 10 * tick, started: 1234 * tick,
		memory: [3]uint64{90, 2, 66}, layout: [3]uint64{1, 2, 3},
	}
	if !ok || got != want || string(name) != "a) S (b\n" {
		t.Errorf("%q: %+v", name, got)
	}
}

// A job chooses its processes' names and its files' paths.
func FuzzWhatProcShows(f *testing.F) {
	for _, name := range []string{"stat", "maps", "io", "status"} {
		content, _ := os.ReadFile("/proc/self/" + name)
		f.Add(content[:min(len(content), 600)])
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		parseStatus(text)
		numberAfter(text, "VmHWM:")
		var s space
		for _, m := range parseMappings(text) {
			s.add(m)
		}
		for i := 1; i < len(s.mappings); i++ {
			if s.mappings[i-1].end > s.mappings[i].start {
				t.Fatalf("%+v", s.mappings)
			}
		}
	})
}

func TestALaterMappingReplacesWhatItCovers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s space
	type place struct{ inode, offset uint64 }
	var want [100]place
	for inode := uint64(1); inode < 500; inode++ {
		start := random.Uint64N(90)
		m := mapping{start: start, end: start + 1 + random.Uint64N(10), offset: random.Uint64N(1000), inode: inode}
		s.add(m)
		for address := range uint64(len(want)) {
			if address >= m.start && address < m.end {
				want[address] = place{inode, address - m.start + m.offset}
			}
			var got place
			if found := s.find(address); found != nil {
				got = place{found.inode, address - found.start + found.offset}
			}
			if got != want[address] {
				t.Fatalf("at %d: %+v, and not %+v", address, got, want[address])
			}
		}
	}
}

func TestEachBindingsNameIsCs(t *testing.T) {
	for symbol, want := range map[string]string{
		"MPI_Allreduce": "MPI_Allreduce", "PMPI_File_write_at": "MPI_File_write_at", "pmpi_send_f08_": "MPI_Send", "mpi_wait__": "MPI_Wait",
		"wrap_bcast_c": "MPI_Bcast", "wrap_recv.cold": "MPI_Recv", "ompi_request_wait": "", "mpi_": "", "mpi___": "", "MPIR_Barrier": "",
	} {
		if got := callName(symbol); got != want {
			t.Errorf("%s is %q", symbol, got)
		}
	}
}

func TestTheCLibrarysNamesForACall(t *testing.T) {
	table := newCallTable()
	for symbol, want := range map[string]call{
		"write": writeCall, "__GI___libc_read": readCall, "__libc_pwrite64": writeAtCall, "__open64_nocancel": pathCall,
		"fsync@@GLIBC_2.2.5": syncCall, "readdir": otherCall, "": otherCall,
	} {
		if got := table.named(symbol); got != want {
			t.Errorf("%s is %d", symbol, got)
		}
	}
}

func TestThePaceKeepsItsBudgetAndFollowsTheJobsLength(t *testing.T) {
	for _, c := range []struct{ cost, length, least time.Duration }{
		{100 * time.Microsecond, time.Minute, 1500}, {5 * time.Millisecond, time.Hour, 1500}, {time.Millisecond, 7 * 24 * time.Hour, 1500},
	} {
		p, looks := pace{credit: allowance}, time.Duration(0)
		for age, pause := time.Duration(0), time.Duration(0); age < c.length; age, looks = age+pause, looks+1 {
			pause = p.next(c.cost, pause, age, overview{youngest: age, hasWaits: true})
		}
		if used := looks * c.cost; used > spareAllowance+6*allowance+time.Duration(budget*float64(c.length)) || looks < c.least ||
			looks > 2*c.length/longestPause+20_000 {
			t.Errorf("%d looks of %v in %v", looks, c.cost, c.length)
		}
	}
}

func TestThePaceSoonFollowsAJobThatHasGrown(t *testing.T) {
	const small, large = 100 * time.Microsecond, 20 * time.Millisecond
	p, used := pace{credit: allowance, cost: small}, time.Duration(0)
	for age, pause := time.Duration(0), time.Duration(0); age < time.Minute; age, used = age+pause, used+large {
		pause = p.next(large, pause, age, overview{youngest: age, hasWaits: true, hasIdleCPU: true})
	}
	if used > 3*(allowance+spareAllowance) {
		t.Errorf("the first minute took %v", used)
	}
	for range 6 {
		p.next(small, 0, time.Minute, overview{youngest: time.Minute})
	}
	if p.pause > time.Second {
		t.Errorf("once it has shrunk, the pause is still %v", p.pause)
	}
}

func TestAJobThatSwitchesOftenIsSampledForAPartOfTheTime(t *testing.T) {
	for switches, want := range map[float64]int{1000: 0, 80_000: 900} {
		var p pace
		rests := 0
		for range 1000 {
			if p.rests(switches) {
				rests++
			}
		}
		if rests < want-30 || rests > want+30 {
			t.Errorf("%d rests at %g a second", rests, switches)
		}
	}
}

func TestOneJobLeavesRoomForAnother(t *testing.T) {
	first := newLimit(10)
	second, third, taken := first, first, 0
	for first.take() || second.take() {
		taken++
	}
	if taken != 10 || third.take() {
		t.Fatalf("%d were taken", taken)
	}
	if first.give(); !third.take() {
		t.Error("what was given back cannot be had")
	}
}

func TestBytesGoToTheFilesWhosePositionsMoved(t *testing.T) {
	folder, self := t.TempDir(), openProc("/proc/"+strconv.Itoa(os.Getpid()))
	defer self.close()
	open := func(name string, flags int) *os.File {
		file, err := os.OpenFile(filepath.Join(folder, name), flags|os.O_CREATE, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	data, earlier := open("data", os.O_RDWR), open("log", os.O_WRONLY)
	_, _ = earlier.Write(make([]byte, 5000))
	_ = earlier.Close()
	log := open("log", os.O_WRONLY|os.O_APPEND)

	var f files
	got := map[string][2]uint64{}
	look := func(read, written, toDisk uint64) {
		f.unexplained, f.toDisk = [2]flow{{read, 1}, {written, 1}}, toDisk
		f.explain(self, make([]byte, 4096), func(path string, direction int, moved flow) {
			if filepath.Dir(path) == folder || path == "" {
				sums := got[filepath.Base(path)]
				sums[direction] += moved.bytes
				got[filepath.Base(path)] = sums
			}
		})
	}
	_, _ = data.Write(make([]byte, 300))
	look(0, 1<<30, 0) // the rest went to a socket
	_, _ = log.Write(make([]byte, 20))
	look(0, 20, 4096)
	f.sight(readAtCall, data.Name(), true)
	look(70, 0, 0)
	_, _ = data.Write(make([]byte, 100))
	look(0, 100, 0)
	_ = data.Close()
	look(0, 9, 0)
	f.sight(readCall, log.Name()+"-closed", true)
	look(5000, 0, 0)
	if want := map[string][2]uint64{"data": {70, 409}, "log": {0, 20}, ".": {5000, 0}}; !reflect.DeepEqual(got, want) {
		t.Errorf("%v", got)
	}
}

func TestALineThatWasReadLateIsNotGivenAnothersCall(t *testing.T) {
	numpy, mpi := visit{module: &symbols.Object{}}, visit{module: &symbols.Object{}}
	sorting, barrier, brief := []*profile.Frame{{Line: 1}}, []*profile.Frame{{Line: 2}}, []*profile.Frame{{Line: 3}}
	var s lateLines
	s.learn(sorting, numpy, false)
	s.learn(barrier, mpi, false)
	for _, c := range []struct {
		read, want []*profile.Frame
	}{{sorting, sorting}, {barrier, sorting}, {brief, brief}} {
		if got := s.likelyCallers(c.read, numpy); got[0] != c.want[0] {
			t.Errorf("line %d became line %d", c.read[0].Line, got[0].Line)
		}
	}
}
