package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"commprof/analysis"
	"commprof/analysis/centre"
	"commprof/analysis/compare"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/report"
	"commprof/report/export"
	"commprof/report/view/comparison"
	"commprof/test/synthetic"
)

// richProfile has something in every list that a profile has.
func richProfile() *profile.Profile {
	start, run := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC), 10*time.Minute
	site := profile.Site{Module: "/opt/app", Offset: 64, Function: "halo", File: "halo.c", Line: 7}
	world := &profile.World{
		Key: "k", Size: 4, Program: "app", Executable: "/opt/app", Command: "app",
		Library: "Open MPI v4.1.4", Start: start, End: start.Add(run),
		Settings:  profile.Settings{Components: []string{"btl_tcp"}, EagerLimits: map[string]string{"btl_tcp_eager_limit": "65536"}},
		Stacks:    []profile.Stack{{Call: "MPI_Recv", Frames: []profile.Site{site, {Function: "main"}}, Samples: 90, Time: run}},
		Bindings:  []string{profile.BindingC},
		Variables: []profile.Variable{{Name: "pml_ob1_unexpected_msgq_length", Class: "size", Reads: 9, ReadSum: 9000}},
		Events: []profile.Event{
			{Name: "PAPI_TOT_CYC", Seconds: 2400, Counted: 1, Outside: 1e9, OutsideRanks: 4},
			{Name: "PAPI_TOT_INS", Seconds: 2400, Counted: 1},
		},
		RegionEvents: []profile.RegionEvent{{Region: "solve", Name: "PAPI_TOT_CYC", Total: 1e6}},
	}
	for i := range world.Events {
		world.Events[i].Ranks, world.Events[i].Sum, world.Events[i].Max = 4, 4e9, 1e9
	}
	for call, family := range map[string]string{
		"MPI_Send": profile.FamilySend, "MPI_Recv": profile.FamilyReceive, "MPI_Allreduce": profile.FamilyCollective,
	} {
		key := profile.CellKey{
			Call: call, Family: family, Site: site, Comm: profile.Comm{ID: profile.WorldCommID, Size: 4}, SizeClass: 5, Region: "solve",
		}
		world.Cells = append(world.Cells,
			profile.Cell{CellKey: key, Count: 4000, Bytes: 32000, Time: run / 2, Fastest: time.Microsecond, Floor: time.Second})
	}
	slices.SortFunc(world.Cells, func(a, b profile.Cell) int { return strings.Compare(a.Call, b.Call) })
	p := &profile.Profile{
		Job: profile.Job{
			Cluster: "c", ID: 1, DisplayID: "1", Name: "app", State: "COMPLETED", Nodes: "n[0-1]", CPUs: 4, Start: start, End: world.End,
			Steps: []profile.AccountedStep{{ID: "0", Nodes: "n[0-1]", NodeCount: 2, Start: start}},
		},
		Worlds: []*profile.World{world}, Gaps: []profile.Gap{{What: "Something", Why: "A reason."}},
	}
	for number := range world.Size {
		node, mpi, peers := "n"+string(rune('0'+number/2)), run*time.Duration(number+1)/6,
			[]profile.Peer{{To: (number + 1) % 4, Messages: 1000, Bytes: 8000}}
		world.Ranks = append(world.Ranks, profile.Rank{
			Rank: number, Node: node, Finished: true, Run: run, MPI: mpi, Begin: start, Peers: peers, Instructions: 1e9,
			Calls: []profile.CallTotal{
				{Call: "MPI_Allreduce", Count: 1000, Time: mpi / 2}, {Call: "MPI_Send", Count: 1000, Bytes: 8000, Time: mpi / 2},
			},
			Usage: profile.Usage{
				Span: run, CPU: run, MainCPU: run, MainQueued: time.Second, PeakMemory: 1e9, Written: 1e6, Threads: 1, Affinity: "0-1",
			},
			Timeline: profile.RankTimeline{Step: run / 6, InMPI: []byte{0, 50, 100, 250, 255, 10}},
			Visits:   []profile.Visit{{Region: "solve", Count: 3, Time: run / 2, MPI: mpi / 2, Peers: peers}},
		})
		if number%2 == 0 {
			p.Steps = append(p.Steps, profile.Step{ID: "0", Node: node, Start: start, Ended: true, Command: []string{"app"}})
			p.Nodes = append(p.Nodes, profile.Node{
				Name: node, Start: start, Span: run, ThreadsPerCore: 1,
				Devices: []profile.Device{
					{Name: "ib0", Kind: profile.KindInfiniBand, BitsPerSecond: 1e11,
						Counters: map[string]uint64{profile.SentBytes: 1e9, profile.LinkDowns: 1}},
				},
				Timeline: profile.NodeTimeline{Step: run / 3, Series: map[string][]float32{profile.SeriesFabricBytes: {1e6, -1, 2e6}}},
			})
		}
	}
	return p
}

// editsOf has, for each value in a JSON tree, a function that makes it one of the awkward values of its kind.
func editsOf(value any, set func(any)) (edits []func(choice int)) {
	var awkward []any
	switch value := value.(type) {
	case map[string]any:
		awkward = []any{nil, map[string]any{}}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			edits = append(edits, editsOf(value[key], func(to any) { value[key] = to })...)
		}
	case []any:
		if awkward = []any{nil, slices.Concat(value, value)}; len(value) > 0 {
			awkward = append(awkward, value[:1], value[1:])
		}
		for i := range value {
			edits = append(edits, editsOf(value[i], func(to any) { value[i] = to })...)
		}
	case string:
		awkward = []any{
			"", "/", "a//b/", "\x1b<", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z",
			"n[0-999999]", "0-99999999999", "-1", "TIMEOUT", "n1",
			"MPI_Init", "MPI_Bcast", "MPI_File_write", profile.FamilyPoll, profile.FamilyIO, profile.KindTCP, "PAPI_DP_OPS", "AA==",
		}
	case bool:
		awkward = []any{!value}
	default:
		for number := range strings.FieldsSeq("0 1 -1 -2 2 3 5 66 255 1000 100000000 " +
			"9223372036854775807 -9223372036854775808 18446744073709551615 1e308 -1e308 5e-324 3e38") {
			awkward = append(awkward, json.Number(number))
		}
	}
	return append(edits, func(choice int) { set(awkward[choice%len(awkward)]) })
}

// The input is a list of edits, three bytes each, because random changes to the file itself would all fail its checksum.
func FuzzWhateverIsReadCanBeReported(f *testing.F) {
	f.Add([]byte{0, 144, 14}) // an event's count that overflows a sum
	f.Add([]byte{0, 148, 16}) // and one that overflows a ratio
	fuzzEditsOf(f, richProfile())
}

func FuzzWhateverWasSampledCanBeReported(f *testing.F) {
	p := synthetic.SampledJob("app", true).Profile()
	p.Job = richProfile().Job
	fuzzEditsOf(f, p)
}

func fuzzEditsOf(f *testing.F, p *profile.Profile) {
	sound, err := json.Marshal(p)
	if err != nil {
		f.Fatal(err)
	}
	packer, err := zstd.NewWriter(nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, script []byte) {
		var tree any
		reader := json.NewDecoder(bytes.NewReader(sound))
		reader.UseNumber()
		if err := reader.Decode(&tree); err != nil {
			t.Fatal(err)
		}
		edits := editsOf(tree, func(any) {})
		for rest := script[:min(len(script), 30)]; len(rest) >= 3; rest = rest[3:] {
			edits[(int(rest[0])<<8|int(rest[1]))%len(edits)](int(rest[2]))
		}
		text, err := json.Marshal(tree)
		if err != nil {
			t.Fatal(err)
		}
		p, err := profile.DecodePart(bytes.NewReader(packer.EncodeAll(text, []byte("commprof profile 1\n"))))
		if err != nil {
			if len(script) == 0 {
				t.Fatal(err)
			}
			return
		}
		reportOn(t, profile.Merge(p))
	})
}

func reportOn(t *testing.T, p *profile.Profile) {
	figures := analysis.Of(p, config.DefaultAdvice())
	_, _ = centre.Reduce(p, figures, centre.Rules{}) // it may refuse the figures, but must not panic
	for _, format := range []report.Format{report.Text, report.FullText, report.JSON, report.HTML, report.PDF} {
		render(t, figures, format)
	}
	if len(p.Worlds) > 0 {
		compareAndExport(t, p, figures)
	}
}

func compareAndExport(t *testing.T, p *profile.Profile, figures *summary.Report) {
	var failures []error
	odd, sound := compare.Input{Profile: p}, compare.Input{Profile: richProfile()}
	for _, pair := range []compare.Pair[compare.Input]{{A: odd, B: sound}, {A: sound, B: odd}, {A: odd, B: odd}} {
		result := comparison.JSONOf(compare.Of(pair, compare.ToleranceOf(nil, nil)))
		for _, format := range []report.Format{report.Text, report.JSON, report.HTML, report.PDF} {
			_, err := report.Answer(result, comparison.Build(result, format != report.Text), format)
			failures = append(failures, err)
		}
	}
	for _, table := range export.Tables() {
		failures = append(failures, table.Write(io.Discard, figures, 0))
	}
	if timeline, err := export.TimelineOf(t.Context(), p.Worlds[0], export.View{}); err == nil {
		failures = append(failures, timeline.Perfetto(io.Discard))
	}
	if err := errors.Join(append(failures, export.Pprof(io.Discard, p, 0))...); err != nil {
		t.Fatal(err)
	}
}

func TestAWorldCostsWhatWasMeasuredAndNotWhatItClaims(t *testing.T) {
	p := richProfile()
	p.Worlds[0].Size = profile.MaxWorldSize
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	reportOn(t, p)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 8*profile.MaxWorldSize {
		t.Errorf("four ranks took %d bytes", taken)
	}
}
