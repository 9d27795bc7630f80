package samples

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"commprof/collector/perf"
	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/profile"
)

// bench has the test's own process stand for a slurmstepd, and the test for the kernel's samples of a cgroup.
type bench struct {
	*sampler
	t *testing.T
}

func newBench(t *testing.T, uid int) bench {
	alarm, err := newAlarm()
	if err != nil {
		t.Fatal(err)
	}
	shared := &link{alarm: alarm, reader: symbols.NewHelper("false").NewReader()}
	b := bench{newSampler(t.Context(), source.Job{UID: uint32(uid)}, *NewRoom(), shared, source.Step{}), t}
	b.events.folder, _ = os.Open(t.TempDir())
	b.now, b.cgroupTries = sinceBoot(), 1<<20
	t.Cleanup(func() {
		b.close()
		alarm.close()
	})
	return b
}

func (b bench) look(isLate bool) {
	b.now = sinceBoot()
	b.sampler.look(request{}, isLate)
}

// start returns once a shell has run some commands and waits. Ending it returns its CPU time.
func (b bench) start(script string) (id int, end func() time.Duration) {
	child := exec.Command("sh", "-c", script+"; echo; read -r _")
	input, _ := child.StdinPipe()
	output, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		b.t.Fatal(err)
	}
	_, _ = io.ReadFull(output, make([]byte, 1))
	end = func() time.Duration {
		_, _ = input.Close(), child.Wait()
		return child.ProcessState.UserTime() + child.ProcessState.SystemTime()
	}
	b.t.Cleanup(func() { end() })
	return child.Process.Pid, end
}

const busyLoop = "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done"

func (b bench) sampleOf(id int) {
	b.take(&perf.Record{Kind: perf.Sampled, Process: id, Thread: id, Time: sinceBoot()})
}

func (b bench) checkCPU(want time.Duration) {
	var got time.Duration
	for _, books := range b.book.accounts {
		got += books.cpu
	}
	if (got - want).Abs() > want/10+2*tick {
		b.t.Errorf("%v are booked of %v", got, want)
	}
}

func TestATaskThatIsSampledBeforeItsStepIsKnownCountsOnce(t *testing.T) {
	b := newBench(t, os.Getuid())
	id, end := b.start(busyLoop)
	for range 10 {
		b.sampleOf(id)
	}
	b.look(false)
	b.follow(os.Getpid(), nil, true)
	b.look(false)
	b.events.dropCgroup() // so that the parent's sums count
	b.look(false)
	if b.byID[id] == nil {
		t.Error("it is no longer followed")
	}
	used := end()
	b.look(false)
	b.checkCPU(used)
}

func TestAStepThatIsToBeLeftAloneIsLetGo(t *testing.T) {
	b := newBench(t, os.Getuid())
	id, _ := b.start(":")
	b.sampleOf(id)
	if b.look(false); b.byID[id] == nil {
		t.Fatal("it was not adopted")
	}
	b.chooseMethod([]source.Step{{Step: profile.Step{WholeJob: true}, IsOff: true}})
	if b.look(false); b.byID[id] != nil {
		t.Error("it is still followed")
	}
}

func TestOnlyTheTimesOfAnotherUsersProcessAreRead(t *testing.T) {
	for _, isOwn := range []bool{true, false} {
		b := newBench(t, os.Getuid()+map[bool]int{false: 1}[isOwn])
		b.follow(os.Getpid(), nil, true)
		id, end := b.start("exec 3>" + t.TempDir() + "/private; echo hello >&3")
		b.look(false)
		if files := b.book.tally.Samples().Files; len(files) > 0 != isOwn || b.byID[id].image.memory.isOpen() != isOwn {
			t.Errorf("own %v: %+v", isOwn, files)
		}
		b.take(&perf.Record{Kind: perf.Executed, Process: id, Thread: id, Time: sinceBoot()})
		if b.byID[id].image.isOwn {
			t.Error("a new program is taken to be the user's")
		}
		end()
	}
}

func TestALateLookIsNoSuspension(t *testing.T) {
	b := newBench(t, os.Getuid())
	b.follow(os.Getpid(), nil, true)
	b.start(":")
	b.look(false)
	b.look(true)
	if series := b.book.watch.Timeline.Series; series[profile.SeriesStopped] != nil || series[profile.SeriesLate] == nil {
		t.Errorf("%v", series)
	}
}

func TestRanksAreKnownUntilALookHasThem(t *testing.T) {
	shared := newBench(t, os.Getuid()).link
	shared.tell([]source.Step{{}}, map[int]int{7: 1})
	if shared.take(); shared.take().ranks[7] != 1 {
		t.Error("a wake for a sample has lost them")
	}
}
