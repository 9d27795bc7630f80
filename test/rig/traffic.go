package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"commprof/profile/reason"
	"commprof/report/view/job"
	"commprof/report/view/reasons"

	"github.com/google/go-cmp/cmp"
)

// Amount is a number of calls or messages, and their bytes.
type Amount struct{ Count, Bytes uint64 }

// Traffic is the exact part of a world's report.
type Traffic struct {
	Calls  map[string]Amount
	Matrix map[[2]int]Amount
}

// NewTraffic returns no traffic.
func NewTraffic() Traffic { return Traffic{map[string]Amount{}, map[[2]int]Amount{}} }

func (a Amount) plus(b Amount) Amount { return Amount{a.Count + b.Count, a.Bytes + b.Bytes} }

// TrafficOf takes the exact figures from a world.
func TrafficOf(world World) Traffic {
	traffic := NewTraffic()
	for _, call := range world.Calls {
		traffic.Calls[call.Name] = traffic.Calls[call.Name].plus(Amount{call.Count, call.BytesSent})
	}
	for _, edge := range world.Matrix {
		pair := [2]int{edge.From, edge.To}
		traffic.Matrix[pair] = traffic.Matrix[pair].plus(Amount{edge.Messages, edge.Bytes})
	}
	return traffic
}

// RingTraffic is what test/apps/ring.c does.
func RingTraffic(ranks int) Traffic {
	traffic, n := NewTraffic(), uint64(ranks)
	for rank := range ranks {
		traffic.Matrix[[2]int{rank, (rank + 1) % ranks}] = Amount{10, 10000 * uint64(rank+1)}
	}
	traffic.Calls = map[string]Amount{
		"MPI_Init": {n, 0}, "MPI_Finalize": {n, 0}, "MPI_Irecv": {10 * n, 0}, "MPI_Wait": {10 * n, 0},
		"MPI_Send": {10 * n, 10000 * n * (n + 1) / 2}, "MPI_Allreduce": {n, 24 * n}, "MPI_Bcast": {n, 100}, "MPI_Barrier": {n, 0},
	}
	return traffic
}

// ExpectedLines returns what programs wrote through test/apps/expect.h.
func (s Shell) ExpectedLines() []string {
	s.T.Helper()
	files, _ := filepath.Glob(filepath.Join(s.Folder, "expected-*"))
	var lines []string
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			s.T.Fatal(err)
		}
		lines = append(lines, strings.Split(strings.TrimSpace(string(content)), "\n")...)
	}
	if len(lines) == 0 {
		s.T.Fatal("the program stated no expectations")
	}
	return lines
}

// Expected adds up ExpectedLines.
func (s Shell) Expected() Traffic {
	s.T.Helper()
	traffic := NewTraffic()
	for _, line := range s.ExpectedLines() {
		var name string
		var pair [2]int
		var amount Amount
		if _, err := fmt.Sscanf(line, "call %s %d %d", &name, &amount.Count, &amount.Bytes); err == nil {
			traffic.Calls[name] = traffic.Calls[name].plus(amount)
		} else if _, err := fmt.Sscanf(line, "messages %d %d %d %d", &pair[0], &pair[1], &amount.Count, &amount.Bytes); err == nil {
			traffic.Matrix[pair] = traffic.Matrix[pair].plus(amount)
		}
	}
	return traffic
}

// World is one of a Report's.
type World = job.World

// OnlyWorld fails unless the report has just one.
func OnlyWorld(t testing.TB, report Report) World {
	t.Helper()
	if len(report.Worlds) != 1 {
		t.Fatalf("found %d worlds, want 1; not measured: %+v", len(report.Worlds), report.NotMeasured)
	}
	return report.Worlds[0]
}

// CheckExact fails unless the report is complete and has one world with just this traffic.
func CheckExact(t testing.TB, report Report, want Traffic) {
	t.Helper()
	if difference := cmp.Diff(want, TrafficOf(OnlyWorld(t, report))); difference != "" {
		t.Errorf("traffic (-want +got):\n%s", difference)
	}
	if !report.Complete {
		t.Errorf("the report is incomplete: %+v", report.NotMeasured)
	}
}

// BesideSamples leaves out of what was not measured all that depends on where a sample fell, or on the kernel's rules for users.
func BesideSamples(report Report) []reasons.NotMeasured {
	return slices.DeleteFunc(slices.Clone(report.NotMeasured), func(gap reasons.NotMeasured) bool {
		return slices.ContainsFunc([]reason.Reason{
			reason.CodeUnreadable, reason.ProcessHidden, reason.WaitsHidden, reason.KernelUnsampled, reason.SamplingForbidden,
		}, func(why reason.Reason) bool { return why.Code == gap.Reason })
	})
}

// CheckExplains fails unless one entry of not_measured holds all the phrases.
func CheckExplains(t testing.TB, report Report, phrases ...string) {
	t.Helper()
	for _, entry := range report.NotMeasured {
		found := true
		for _, phrase := range phrases {
			found = found && strings.Contains(entry.What+". "+entry.Why, phrase)
		}
		if found {
			return
		}
	}
	t.Errorf("not_measured does not mention %q: %+v", phrases, report.NotMeasured)
}

// CheckContains fails unless the text holds every phrase, however its lines are wrapped.
func CheckContains(t testing.TB, text string, phrases ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if !strings.Contains(flat, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

// WasDisturbed reports whether something outside a test took its ranks' CPUs: ranks waited for a CPU for half as long as
// would make a finding, and not because they filled their CPUs themselves.
func WasDisturbed(report Report) bool {
	type cpu struct {
		node   string
		number int
	}
	for _, world := range report.Worlds {
		cpus := map[cpu]bool{}
		var queued, used float64 // in CPUs: of the rank with most, and of all
		for _, rank := range world.PerRank {
			if rank.RankUsage == nil {
				continue
			}
			queued, used = max(queued, rank.QueuedSeconds/rank.UsageSeconds), used+rank.CPUSeconds/rank.UsageSeconds
			for _, number := range rank.CPUs() {
				cpus[cpu{rank.Node, number}] = true
			}
		}
		if queued > 0.05 && used < 0.975*float64(len(cpus)) {
			return true
		}
	}
	return false
}
