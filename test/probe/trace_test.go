package probe_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/predict"
	model "commprof/profile"
	"commprof/profile/trace"
	"commprof/report/view/reasons"
	"commprof/test/rig"
)

// traced runs a command that must succeed, and checks all that must hold of whole traces.
func traced(shell rig.Shell, partitionedBytes uint64, words ...string) [][]trace.Event {
	shell.T.Helper()
	result, p := shell.Trace(words...)
	if result.Status != 0 || len(p.Worlds) == 0 {
		shell.T.Fatalf("status %d\n%s%s", result.Status, result.Stdout, result.Stderr)
	}
	var events [][]trace.Event
	for _, world := range slices.Backward(p.Worlds) {
		events = rig.Events(shell.T, world)
		rig.CheckTraceAgrees(shell.T, world, events, partitionedBytes)
		rig.CheckTraceIsClosed(shell.T, events)
	}
	if said := traceGaps(p); said != "" {
		shell.T.Error(said)
	}
	return events
}

func traceGaps(p *model.Profile) (said string) {
	for _, stored := range p.Gaps {
		gap := reasons.Say(stored)
		if strings.Contains(gap.What, "trace") {
			said += gap.What + ": " + gap.Why + "\n"
		}
	}
	return said
}

func TestTracesAgreeWithProfiles(t *testing.T) {
	for _, family := range families() {
		t.Run(family.name, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				form, partitioned := "-DPLAIN", uint64(0)
				if mpi.Standard >= 40 {
					form, partitioned = "-DLARGE", map[string]uint64{"point_to_point": 400}[family.name]
				}
				traced(shell, partitioned, mpi.Launch(family.ranks, mpi.Build(shell, "app", form, rig.App(family.name+".c")))...)
				rig.CheckExact(t, shell.Report("out"), shell.Expected())
			})
		})
	}
}

// script writes a rank's events of traced.c but for empty polls, in words that are the same for each rank.
func script(rank int, events []trace.Event) (lines []string) {
	peers := map[int32]string{int32(rank+2) % 3: "to", int32(rank+1) % 3: "from"}
	for _, event := range events {
		line := strings.TrimPrefix(event.Place.Call, "MPI_")
		for _, action := range event.Actions {
			switch action.Kind {
			case trace.Send:
				line += fmt.Sprintf(" %s:%s:%d:%dB", []string{"send", "ssend", "bsend"}[action.Mode],
					peers[action.Peer], action.Tag, action.Sent)
			case trace.Receive, trace.Probe:
				line += fmt.Sprintf(" %s:%s:%d", map[trace.Kind]string{trace.Receive: "receive", trace.Probe: "probe"}[action.Kind],
					peers[action.Peer], action.Tag)
			case trace.Collective:
				line += fmt.Sprintf(" %s:%d:%dB", trace.Operations()[action.Operation], action.Peer, action.Sent)
			case trace.Complete:
				line += " done"
			case trace.Release:
				line += " freed"
			}
			if action.Request != 0 {
				line += fmt.Sprint("#", action.Request)
			}
		}
		if event.Polls == 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

func wantedScript() []string {
	pass := func(tag int, then string) string {
		return fmt.Sprintf("Irecv receive:from:%d#1, Send send:to:%[1]d:8B, %s, ", tag, then)
	}
	const twoEachWay = "Irecv receive:from:1#1, Irecv receive:from:2#2, " +
		"Isend send:to:1:4B#3, Isend send:to:2:4B#4, Waitall done#1 done#2 done#3 done#4, "
	return strings.Split("Comm_split create:-1:0B, "+twoEachWay+twoEachWay+
		pass(3, "Waitany done#1")+pass(4, "Waitsome done#1")+pass(5, "Test done#1")+pass(6, "Testany done#1")+pass(7, "Testsome done#1")+
		pass(8, "Testall done#1")+pass(9, "Request_get_status done#1, Wait")+
		"Sendrecv send:to:10:8B receive:from:10, Isend send:to:11:4B#1, Isend send:to:12:4B#2, Isend send:to:13:4B#3, Isend, Wait, "+
		"Probe probe:from:11, Iprobe probe:from:11, Recv receive:from:11, Mprobe probe:from:12 receive:from:12#4, Mrecv done#4, "+
		"Improbe probe:from:13 receive:from:13#4, Imrecv, Wait done#4, Wait done#3, Request_free freed#1, Wait done#2, "+
		"Recv_init, Start receive:from:14#1, Ssend ssend:to:14:8B, Wait done#1, "+
		"Start receive:from:15#1, Ssend ssend:to:15:8B, Wait done#1, Request_free, "+
		"Irecv, Cancel, Wait, Irecv, Cancel, Request_free, Irecv receive:from:16#1, "+
		"Ssend ssend:to:16:8B, Allreduce allreduce:-1:8B, Cancel, Wait done#1, "+
		"Dist_graph_create_adjacent create:-1:0B, Neighbor_alltoallv receive:from:-1 receive:to:-1 send:from:-1:4B send:to:-1:8B, "+
		"Ineighbor_allgather receive:from:-1#1 receive:to:-1#2 send:from:-1:8B#3 send:to:-1:8B#4, Wait done#1 done#2 done#3 done#4, "+
		"Igather gather:2:4B#1, Wait done#1, "+pass(17, "Comm_free, Wait done#1")+"Finalize", ", ")
}

func TestTracedEventsInEveryBinding(t *testing.T) {
	for _, binding := range []string{"C", "MPIF_H", "USE_MPI", "USE_MPI_F08"} {
		t.Run(binding, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				source, text := "traced.F90", "call MPI_Comm_split("
				if binding == "C" {
					source, text = "traced.c", "MPI_Comm_split("
					mpi.Build(shell, "app", "-Wno-stringop-overflow", rig.App(source))
				} else {
					fortran(t, mpi, shell, binding, rig.App(source))
				}
				events := traced(shell, 0, mpi.Launch(3, "./app")...)
				for rank := range events {
					if difference := cmp.Diff(wantedScript(), script(rank, events[rank])); difference != "" {
						t.Fatalf("rank %d:\n%s", rank, difference)
					}
				}
				if site := events[0][0].Place.Site; filepath.Base(site.File) != source || site.Line != lineOf(t, source, text) {
					t.Errorf("the first call is at %+v", site)
				}
			})
		})
	}
}

func TestNeighbourhoodCollectivesAreReplayed(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		traced(shell, 0, mpi.Launch(2, mpi.Build(shell, "app", rig.App("neighbors.c")))...)
		var slow predict.Prediction
		if err := json.Unmarshal([]byte(shell.Must(rig.Commprof(), "predict", "out", "--latency", "100s", "--format", "json")),
			&slow); err != nil {
			t.Fatal(err)
		}
		// Two latencies for each new communicator, and one for each exchange. Open MPI skips the empty blocking alltoall.
		wantLatencies, wantKept := 2*2+10+3+1.0, ""
		if strings.HasPrefix(mpi.Library, "Open MPI") {
			wantLatencies, wantKept = wantLatencies-1, "MPI_Neighbor_alltoall 2;"
		}
		kept := ""
		for _, call := range slow.Unmodelled {
			kept += fmt.Sprintf("%s %d;", call.Call, call.Count)
		}
		if latencies := math.Round(slow.Predicted / 100); latencies != wantLatencies || kept != wantKept {
			t.Errorf("%v latencies, and %q kept their time; want %v and %q", latencies, kept, wantLatencies, wantKept)
		}
		if waits := rig.OnlyWorld(t, shell.Report("out")).Trace.Waits; len(waits) == 0 ||
			waits[0].Kind != model.LateSender || waits[0].Call != "MPI_Neighbor_alltoall" {
			t.Errorf("the waits are %+v", waits)
		}
	})
}

func TestTracedSessions(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		if mpi.Library == rig.OpenMPI().Library {
			t.Skip("this library has no Sessions")
		}
		traced(shell, 0, mpi.Launch(2, mpi.Build(shell, "app", rig.App("sessions.c")))...)
	})
}

func TestTracesOfOtherPrograms(t *testing.T) {
	mpi := rig.OpenMPI()
	t.Run("spawned", func(t *testing.T) {
		shell := rig.NewShell(t, mpi.Environment...)
		traced(shell, 0, mpi.Launch(2, mpi.Build(shell, "app", rig.App("spawn.c")))...)
	})
	t.Run("Python", func(t *testing.T) {
		traced(rig.NewShell(t, mpi.Environment...), 0, mpi.Launch(2, "/usr/bin/python3", "-B", rig.App("script.py"))...)
	})
	t.Run("LAMMPS", func(t *testing.T) {
		traced(rig.NewShell(t, mpi.Environment...), 0,
			mpi.Launch(2, "lmp", "-in", "/usr/share/lammps/examples/melt/in.melt", "-log", "none")...)
	})
}

func buildLimits(mpi rig.MPI, shell rig.Shell, flags ...string) string {
	return mpi.Build(shell, "app", append(flags, "-pthread", "-Wno-stringop-overflow", rig.App("trace_limits.c"))...)
}

func TestTracesGoOnOrSayWhyNot(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		app := buildLimits(mpi, shell)
		for _, mode := range []string{"fork", "turns", "many"} {
			traced(shell, 0, mpi.Launch(1, app, mode)...)
		}
		if events := traced(shell, 0, mpi.Launch(1, app, "poll")...); len(events[0]) != 12 {
			t.Errorf("100000 polls and 10 other calls make %d events", len(events[0]))
		} else if first, second := events[0][4], events[0][5]; first.Polls != 50000 ||
			first.Between > first.Compute || (second.Compute-second.Between).Abs() > 2 {
			t.Errorf("the polls are %+v and %+v", first, second)
		}
		for _, c := range []struct {
			mode   string
			end    model.TraceEnd
			events int
			said   string
		}{
			{"kill", model.TraceKilled, 4, ""},
			{"pause", model.TraceWhole, 10, "runs on through MPI_Pcontrol's"},
			{"overlap", model.TraceStopped, 3, "Two threads of a rank were in MPI at once"},
			{"fail", model.TraceStopped, 3, "A receive, wait or poll failed"},
			{"free", model.TraceStopped, 4, "was freed without a wait"},
			{"too-many", model.TraceStopped, 3 + 65535, "held 65536 requests"},
		} {
			result, p := shell.Trace(mpi.Launch(1, app, c.mode)...)
			end, events, said := p.Worlds[0].Ranks[0].Trace.End, rig.Events(t, p.Worlds[0])[0], traceGaps(p)
			if end != c.end || len(events) != c.events || !strings.Contains(said, c.said) ||
				(said == "") != (c.said == "") || (result.Status == 0) == (c.mode == "kill") {
				t.Errorf("%s: status %d, and %d events, %s; %s", c.mode, result.Status, len(events), end, said)
			}
		}
		for _, mode := range []string{"truncate", "discard"} {
			bare := shell.Run(mpi.Launch(1, app, mode)...)
			if result, _ := shell.Trace(mpi.Launch(1, app, mode)...); result.Status != bare.Status ||
				bare.Status == 0 && result.Stdout != bare.Stdout {
				t.Errorf("%s: traced, it ends with %+v, and else with %+v", mode, result, bare)
			}
		}
	})
}

func TestTraceLimits(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "UCX_TLS=self")...)
	app := buildLimits(mpi, shell)
	whole := traced(shell, 0, app, "long")
	prefixOf := func(t *testing.T, shell rig.Shell, end model.TraceEnd, said string, words ...string) *model.Trace {
		result, p := shell.Trace(words...)
		rig.CheckContains(t, result.Stdout+traceGaps(p), "done", said)
		rank := p.Worlds[0].Ranks[0]
		if !rank.Finished || rank.Peers[0].Messages != 200002 {
			t.Errorf("the profile is incomplete: %+v", rank)
		}
		if rank.Trace == nil || rank.Trace.End != end {
			if rank.Trace != nil || end != "" {
				t.Errorf("want an end of %q: %+v", end, rank.Trace)
			}
			return &model.Trace{}
		}
		events := rig.Events(t, p.Worlds[0])[0]
		// The last receive may not have matched yet.
		if len(events) < 1000 || !slices.EqualFunc(events[:len(events)-2], whole[0][:len(events)-2], func(a, b trace.Event) bool {
			return slices.Equal(a.Actions, b.Actions)
		}) {
			t.Errorf("its %d events are no prefix of the whole", len(events))
		}
		return rank.Trace
	}
	for setting, said := range map[string]string{"trace_limit": "its limit of 100 KiB", "trace_job_limit": "100 KiB, its share"} {
		limited := shell.With("COMMPROF_CONFIG=" + shell.Write("limited.toml", "[probe]\n"+setting+` = "100KiB"`))
		if size := prefixOf(t, limited, model.TraceCapped, said, app, "long").Size; size > 100<<10 || size < 98<<10 {
			t.Errorf("%d bytes under a %s of 100 KiB", size, setting)
		}
	}
	prefixOf(t, shell.With("COMMPROF_CONFIG="+shell.Write("off.toml", "[probe]\ntrace_limit = 0")), "", "turned traces off", app, "long")
	prefixOf(t, shell, model.TraceStopped, "ulimit -f", "prlimit", "--fsize=2500000", app, "long")

	t.Run("no room for the profile with its traces", func(t *testing.T) {
		shell.T = t
		result := shell.Run("prlimit", "--fsize=2500000", rig.Commprof(), "run", "-o", "tight",
			"--with", "trace,nopapi", "--", "sh", "-c", `"$0" long; "$0" long`, app)
		rig.CheckContains(t, result.Stderr, "the traces were not kept", "report.{txt,html,pdf}")
		report := shell.Report("tight")
		if rig.CheckExplains(t, report, "did not fit", "file too large"); result.Status != 0 || len(report.Worlds) != 2 {
			t.Errorf("%d worlds, and %+v", len(report.Worlds), result)
		}
	})
	t.Run("a full file system", func(t *testing.T) {
		shell.T = t
		// The rank's files are copied out of the small file system, to where commprof run looks.
		const script = `mkdir -p small; mount -t tmpfs -o size=$0 tmpfs small; COMMPROF_DIR=small "$1" long
			to=$COMMPROF_DIR/$(basename small/*.segment .segment)
			cp small/*.segment "$to.starting"; cp small/*.trace "$to.trace" || true; mv "$to.starting" "$to.segment"`
		prefixOf(t, shell, model.TraceStopped, "nearly full", inMountNamespace(t, shell, "sh", "-ec", script, "4m", app)...)
		prefixOf(t, shell, "", "nearly full", inMountNamespace(t, shell, "sh", "-ec", script, "2400k", app)...)
	})
}

func TestTracingUnderSanitizers(t *testing.T) {
	mpi := rig.OpenMPI()
	for variant, flag := range map[string]string{"address": "-fsanitize=address,undefined", "thread": "-fsanitize=thread"} {
		t.Run(variant, func(t *testing.T) {
			shell := rig.NewShell(t, slices.Concat(mpi.Environment, sanitizerEnvironment())...)
			prefix := []string{"setarch", "-R", "env", "LD_PRELOAD=" + rig.Path("build", "variants", variant, "libcommprof.so")}
			traced(shell, 0,
				mpi.Launch(3, append(prefix, mpi.Build(shell, "script", flag, "-Wno-stringop-overflow", rig.App("traced.c")))...)...)
			traced(shell, 0, mpi.Launch(1, append(prefix, buildLimits(mpi, shell, flag), "turns")...)...)
			result, p := shell.Trace(mpi.Launch(1,
				append(prefix, mpi.Build(shell, "threads", flag, "-pthread", rig.App("threads.c")), "8", "2000")...)...)
			if rig.Events(t, p.Worlds[0]); result.Status != 0 {
				t.Errorf("%+v", result)
			}
		})
	}
}
