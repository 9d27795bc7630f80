package bench_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"commprof/analysis/replay"
	"commprof/internal/stats"
	"commprof/probe/segment"
	"commprof/test/rig"
)

// eztrace writes to PROGRAM_trace in the working folder.
func eztrace() tool { return tool{"EZTrace", []string{"eztrace", "-t", "openmpi"}} }

// tracers gives commprof's trace all the room that it may have, as its cost would end at the limit.
func tracers(b *testing.B, plain tool) []tool {
	limits := fmt.Sprint(segment.TraceVariable, "=", segment.MostTraceBytes, " ", segment.MostTraceBytes)
	b.Cleanup(func() {
		_, folder, _ := strings.Cut(plain.environment[1], "=")
		files, _ := filepath.Glob(folder + "/*" + segment.SuffixTrace)
		for _, file := range files {
			if data, _ := os.ReadFile(file); len(data) == 0 || data[unsafe.Offsetof(segment.TraceHeader{}.State)] != segment.TraceWhole {
				b.Error("a trace stopped early, so its figures are not its cost")
			}
		}
		if len(files) == 0 {
			b.Error("nothing was traced")
		}
	})
	return []tool{{"commprof, traced", append(slices.Clone(plain.environment), limits)}, eztrace()}
}

// BenchmarkPerNeighbor times a neighbourhood collective, whose cost under a trace grows with the neighbours.
func BenchmarkPerNeighbor(b *testing.B) {
	shell := newShell(b)
	app := rig.OpenMPI().Build(shell, "per_call", "-O2", "-fno-plt", rig.App("per_call.c"))
	plain := profilers(b)[0]
	tools := []tool{plain, tracers(b, plain)[0]}
	samples := interleave(tools, perCallRounds, func(t tool) (sample [2]float64) {
		output := t.run(shell, 1, app, "neighbors")
		if _, err := fmt.Sscanf(output, "added %f to %f", &sample[0], &sample[1]); err != nil {
			b.Fatalf("%v in:\n%s", err, output)
		}
		return sample
	})
	rows := []string{"for each neighbour\tadded, ns\tx bare (quartiles)"}
	for i, t := range tools {
		var added, with, bare []float64
		for _, sample := range samples[i] {
			added, with, bare = append(added, sample[0]), append(with, sample[0]+sample[1]), append(bare, sample[1])
		}
		rows = append(rows, fmt.Sprintf("%s\t%.1f\t%s", t.name, stats.Quantile(added, 0.5), ratios(with, bare)))
	}
	printTable(b, rows)
}

// BenchmarkTraceSize also checks each trace against its profile, and replays it. EZTrace's bytes are divided by the same calls.
func BenchmarkTraceSize(b *testing.B) {
	rows := []string{"2 ranks\tcalls\tevents\tbytes\tbytes an event\tbytes a call\tEZTrace's bytes a call"}
	for _, application := range applications() {
		shell := newShell(b)
		shell.Must("sh", "-ec", application.prepare, rig.Path("test", "bench", "testdata"))
		result, p := shell.Trace(append([]string{"mpirun.openmpi", "--bind-to", "core", "-n", "2"}, application.command...)...)
		if result.Status != 0 {
			b.Fatalf("%+v", result)
		}
		world := p.Worlds[0]
		read := rig.Events(b, world)
		rig.CheckTraceAgrees(b, world, read, 0)
		rig.CheckTraceIsClosed(b, read)
		if err := replay.Annotate(context.Background(), p); err != nil || world.Replay == nil || world.Replay.Failure != "" {
			b.Errorf("the replay of %s: %v, %+v", application.name, err, world.Replay)
		}
		var calls, events, bytes float64
		for rank := range read {
			events, bytes = events+float64(len(read[rank])), bytes+float64(world.Ranks[rank].Trace.Size)
			for _, event := range read[rank] {
				calls += float64(max(1, event.Polls))
			}
		}
		rows = append(rows, fmt.Sprintf("%s\t%.0f\t%.0f\t%.0f\t%.2f\t%.2f\t%s",
			application.name, calls, events, bytes, bytes/events, bytes/calls,
			eztraceBytes(b, shell, application.command, calls)))
	}
	printTable(b, rows)
}

func eztraceBytes(b *testing.B, shell rig.Shell, command []string, calls float64) string {
	if shell.Run(slices.Concat([]string{"mpirun.openmpi", "--bind-to", "core", "-n", "2"}, eztrace().environment, command)...).Status != 0 {
		return "it fails"
	}
	var bytes float64
	err := filepath.Walk(filepath.Join(shell.Folder, command[0]+"_trace"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += float64(info.Size())
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return fmt.Sprintf("%.1f", bytes/calls)
}
