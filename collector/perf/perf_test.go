package perf

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestAThreadIsSampledAllAroundItsRing(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	event, err := OfThread(unix.Gettid(), Options{Period: time.Millisecond, Registers: 0b11})
	if errors.Is(err, unix.EACCES) || errors.Is(err, unix.EPERM) {
		t.Skip("the kernel forbids this user to sample")
	} else if err != nil {
		t.Fatal(err)
	}
	defer event.Close()
	var last time.Duration
	for samples := 0; samples < 10*ringBytes/StackBytes; {
		for r := range event.Records() {
			if r.Kind != Sampled || r.Process != os.Getpid() || r.Thread != unix.Gettid() || r.Time <= last || len(r.Registers) != 16 {
				t.Fatalf("after %v: %+v", last, r)
			}
			samples, last = samples+1, r.Time
		}
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(uint32(unix.PERF_RECORD_SAMPLE), uint16(0), append(make([]byte, 16), 2, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3))
	f.Fuzz(func(t *testing.T, kind uint32, flags uint16, body []byte) {
		if r := parse(kind, flags, body, 8); len(r.Stack)+len(r.Registers)+len(r.Name) > len(body) {
			t.Errorf("%+v", r)
		}
	})
}
