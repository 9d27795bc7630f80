package ranks

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
	"commprof/profile"
	"commprof/test/forge"
	"commprof/test/rig"
)

// BenchmarkLive gives the CPU time and size of what a node with 128 ranks, of 100 call sites each, sends while they run.
func BenchmarkLive(b *testing.B) {
	folder, ranks := watchFolder(b)
	for rank := range int32(128) {
		l := forge.Rank(rank, 128, 100)
		l.Threads[0] = segment.Thread{Call: 2, Site: uint64(9 + rank%4), Since: 5}
		forge.Plant(b, folder, l)
	}
	_, err := ranks.harvest("n", false)
	rig.Check(b, err)
	ranks.Sample(b.Context(), time.Now())
	cpu := func() (spent unix.Timespec) {
		rig.Check(b, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &spent))
		return spent
	}
	for name, take := range map[string]func() *profile.Profile{
		"pulse":    func() *profile.Profile { return &profile.Profile{Pulses: ranks.Pulses(time.Now(), nil)} },
		"snapshot": func() *profile.Profile { return profile.Merge(ranks.Snapshot("n")...) },
	} {
		b.Run(name, func(b *testing.B) {
			var data []byte
			before := cpu()
			for b.Loop() {
				data, err = take().Encode()
				rig.Check(b, err)
			}
			after := cpu()
			b.ReportMetric(float64(after.Nano()-before.Nano())/1e6/float64(b.N), "cpu-ms/op")
			b.ReportMetric(float64(len(data)), "bytes")
		})
	}
}
