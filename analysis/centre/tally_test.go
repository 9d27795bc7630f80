package centre

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis"
	"commprof/analysis/findings"
	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/reason"
)

// jobOf runs for 100 s on a core a rank, and each rank spends the given seconds in MPI_Allreduce.
func jobOf(program string, inMPI ...time.Duration) *profile.Profile {
	world := &profile.World{
		Program: program, Command: program, Library: "MPICH Version: 4.0", Size: len(inMPI), Bindings: []string{profile.BindingC},
	}
	cell := profile.Cell{CellKey: profile.CellKey{Call: "MPI_Allreduce", Family: profile.FamilyCollective}}
	for rank, seconds := range inMPI {
		world.Ranks = append(world.Ranks,
			profile.Rank{Rank: rank, Node: "n1", Finished: true, Run: 100 * time.Second, MPI: seconds * time.Second})
		cell.Count, cell.Time = cell.Count+10, cell.Time+seconds*time.Second
	}
	world.Cells, world.Start, world.End = []profile.Cell{cell}, time.Unix(1000, 0), time.Unix(1100, 0)
	return &profile.Profile{
		Job:    profile.Job{User: "ada", CPUs: len(inMPI), Start: time.Unix(1000, 0), End: time.Unix(1100, 0)},
		Worlds: []*profile.World{world},
	}
}

func reduced(t *testing.T, p *profile.Profile) Record {
	t.Helper()
	record, err := Reduce(p, analysis.Of(p, config.DefaultAdvice()), Rules{LeastFabricErrors: 10})
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func summaryOf(by Dimension, records ...Record) *Summary {
	tally := NewTally(Query{By: by}, true)
	for i := range records {
		tally.Add(&records[i])
	}
	return tally.Summary()
}

func near(t *testing.T, what string, got *float64, want float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is null, want %v", what, want)
	} else if math.Abs(*got-want) > 1e-9 {
		t.Errorf("%s is %v, want %v", what, *got, want)
	}
}

func TestFiguresAreSumsOverSums(t *testing.T) {
	s := summaryOf(ByApplication, reduced(t, jobOf("even", 2, 2, 2, 2, 2, 2)), reduced(t, jobOf("uneven", 0, 80)))
	near(t, "the share in MPI", s.Total.MPIShare, 92.0/800)
	near(t, "the share in collectives", s.Total.CollectiveShare, 92.0/800)
	near(t, "load balance", s.Total.LoadBalance, 708.0/(6*98+2*100))
	near(t, "parallel efficiency", s.Total.ParallelEfficiency, 708.0/800)
	if s.Groups[0].Name != "uneven" || *s.Groups[0].LostCoreHours <= 0 ||
		*s.Groups[1].LostCoreHours != 0 || s.Total.IPC != nil || s.Total.MeanMessageBytes != nil {
		t.Errorf("%+v", s)
	}
	if f := s.Functions[0]; f.Name != "MPI_Allreduce" || f.Calls != 80 || f.Share != 1 ||
		f.Users != 1 || s.Libraries[0].Name != "MPICH 4.0" || s.Bindings[0].Jobs != 2 {
		t.Errorf("the census has %+v, %+v and %+v", s.Functions, s.Libraries, s.Bindings)
	}
}

func TestOddJobsBendNothing(t *testing.T) {
	counted, serial, killed, partial := jobOf("a", 0, 80), jobOf("b", 0), jobOf("c", 1, 1), jobOf("d", 30, 50)
	for name, sum := range map[string]float64{"PAPI_TOT_INS": 300, "PAPI_TOT_CYC": 100, "PAPI_FP_OPS": 1000} {
		counted.Worlds[0].Events = append(counted.Worlds[0].Events,
			profile.Event{
				Name: name, Spread: profile.Spread{Ranks: 2, Sum: sum}, Seconds: 200, Counted: 1, Outside: sum / 2, OutsideRanks: 2,
			})
	}
	serial.Worlds, partial.Worlds[0].Size = nil, 8
	killed.Worlds[0].Ranks[0].Finished, killed.Worlds[0].Ranks[0].Run = false, 5*time.Second
	alone := summaryOf(ByUser, reduced(t, counted)).Total
	mixed := summaryOf(ByUser, reduced(t, counted), reduced(t, serial), reduced(t, partial)).Total
	near(t, "the share lost", mixed.LostShare, *alone.LostShare)
	near(t, "the share in MPI", mixed.MPIShare, 0.4)
	near(t, "IPC", mixed.IPC, 3)
	near(t, "flops", mixed.FlopRate, 5)
	mixed = summaryOf(ByUser, reduced(t, counted), reduced(t, serial), reduced(t, partial), reduced(t, killed)).Total
	near(t, "load balance", mixed.LoadBalance, 0.6)
	near(t, "parallel efficiency", mixed.ParallelEfficiency, 0.6)
	if mixed.Jobs != 4 || mixed.MPIJobs != 3 || mixed.IncompleteJobs != 2 {
		t.Errorf("%+v", mixed)
	}
	if none := summaryOf(ByUser, reduced(t, serial)).Total; none.MPIShare != nil || none.BytesSent != nil || none.LostCoreHours != nil {
		t.Errorf("a job without MPI has %+v", none)
	}
}

func TestASampledJobWithoutMPICounts(t *testing.T) {
	p := jobOf("", 0, 0)
	p.Worlds = nil
	report := summary.Of(p)
	report.Time.Sampled, report.Time.Shares = true, ledger.Buckets{Compute: 0.25, Asleep: 0.75}
	report.Ledger.Time = report.Time
	p.Add(profile.Samples{Programs: []profile.Program{{CPU: 30}, {Name: "gmx", CPU: 15}, {Name: "gzip", CPU: 5}}})
	sampled, err := Reduce(p, report, Rules{})
	if err != nil || sampled.Application != "GROMACS" || sampled.JudgedCoreSeconds != 200 || sampled.MPIJobs != 0 {
		t.Fatalf("%+v, %v", sampled, err)
	}
	s := summaryOf(ByApplication, sampled, reduced(t, jobOf("old", 1, 1)))
	near(t, "the share asleep", s.Total.Asleep, 0.375)
	near(t, "the share sampled", s.Total.Sampled, 0.5)
	near(t, "the sum of the shares", new(s.Total.Buckets().Sum()), 1)
	near(t, "the sampled job's share in I/O", s.Groups[0].IO, 0)
	if old := s.Groups[1]; old.Name != "old" || old.Asleep != nil || old.IO != nil || old.ThreadWait != nil || old.Queued != nil {
		t.Errorf("a job that was not sampled has %+v", old)
	}
}

func TestEachFindingKeepsItsOwnLoss(t *testing.T) {
	both := Record{
		TopFinding: "a", Sums: Sums{Jobs: 1, JudgedCoreSeconds: 36000, LostCoreSeconds: 10800},
		Details: Details{Losses: []Loss{{"a", 7200}, {"b", 3600}}},
	}
	s := summaryOf(ByFinding, both, both, Record{TopFinding: "healthy", Sums: Sums{Jobs: 1, JudgedCoreSeconds: 1}})
	for i, want := range []float64{4, 2, 0} {
		near(t, s.Groups[i].Name, s.Groups[i].LostCoreHours, want)
	}
}

func TestNodesInTrouble(t *testing.T) {
	port := func(node, counter string, count uint64) profile.Node {
		return profile.Node{
			Name: node, Devices: []profile.Device{{Kind: profile.KindInfiniBand, Counters: map[string]uint64{counter: count}}},
		}
	}
	job := func(uid uint32, slow ...string) Record {
		p := jobOf("a", 1, 1)
		p.Job.UID, p.Nodes = uid, []profile.Node{
			port("n1", "symbol_errors", 0), port("n2", "symbol_errors", 9), port("n3", profile.LinkDowns, uint64(uid%2)),
		}
		report := summary.Of(p)
		report.Findings = []summary.Finding{{ID: findings.SlowNode, Nodes: slow}}
		record, _ := Reduce(p, report, Rules{LeastFabricErrors: 10})
		return record
	}
	health := summaryOf(ByUser, job(1, "n1"), job(2, "n1", "n2"), job(2)).Health
	got := []NodeCounts{}
	for _, node := range health.Nodes {
		got = append(got, node.NodeCounts)
	}
	if !slices.Equal(got, []NodeCounts{{3, 2, 2, 0, 0}, {3, 1, 0, 1, 1}}) ||
		health.Nodes[0].Users != 2 || health.SlowOnce != 1 || health.NodesSeen != 3 {
		t.Errorf("%+v", health)
	}
	own := NewTally(Query{}, false)
	if own.Add(new(job(1, "n1"))); own.Summary().Health != nil {
		t.Error("a user's own summary tells of nodes")
	}
}

func TestRecordsFitTheirColumns(t *testing.T) {
	p := jobOf("\x1b[2J\xff\u202e\n"+strings.Repeat("é", 500), 1)
	if name := []rune(reduced(t, p).Application); len(name) != 100 || string(name[:8]) != "\ufffd[2J\ufffd\ufffd é" {
		t.Errorf("%q", string(name))
	}
	report := summary.Of(p)
	report.Findings = []summary.Finding{{LostCoreHours: math.NaN()}}
	if _, err := Reduce(p, report, Rules{}); err == nil {
		t.Error("a loss that is not a number was accepted")
	}
}

func TestJudgedTimeGoesByWhatWasMeasured(t *testing.T) {
	for name, c := range map[string]struct {
		job    *profile.Profile
		change func(*profile.Profile)
		want   float64
	}{
		"killed, and did well":  {jobOf("a", 1, 1), func(p *profile.Profile) { p.Worlds[0].Ranks[0].Finished = false }, 200},
		"killed, and did badly": {jobOf("a", 0, 80), func(p *profile.Profile) { p.Worlds[0].Ranks[0].Finished = false }, 200},
		"missing ranks":         {jobOf("a", 0, 80), func(p *profile.Profile) { p.Worlds[0].Size = 4 }, 0},
		"next to no MPI":        {jobOf("a", 1, 1), func(p *profile.Profile) { p.Job.End = time.Unix(9000, 0) }, 0},
		"more ranks than cores": {jobOf("a", 0, 90, 90, 90), func(p *profile.Profile) { p.Job.CPUs = 1 }, 100},
		"half of its runs": {jobOf("a", 1, 1), func(p *profile.Profile) {
			p.Worlds = append(p.Worlds, jobOf("b", 1).Worlds[0])
			p.Worlds[1].Size, p.Job.CPUs, p.Gaps = 2, 4, []profile.Gap{{Reason: reason.PartDamaged}}
		}, 400},
		"beside unseen MPI": {jobOf("a", 0, 80), func(p *profile.Profile) { p.Gaps = []profile.Gap{{Reason: reason.StaticMPI}} }, 0},
	} {
		c.change(c.job)
		r, lost := reduced(t, c.job), 0.0
		for _, loss := range r.Details.Losses {
			lost += loss.CoreSeconds
		}
		near(t, name+": the judged time", &r.JudgedCoreSeconds, c.want)
		if near(t, name+": the sum of the losses", &lost, r.LostCoreSeconds); r.LostCoreSeconds > r.JudgedCoreSeconds ||
			r.JudgedCoreSeconds > r.CoreSeconds {
			t.Errorf("%s: %+v", name, r.Sums)
		}
	}
}
