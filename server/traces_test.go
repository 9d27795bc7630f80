package server

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/profile/trace"
	"commprof/store"
	"commprof/test/rig"
	"commprof/test/synthetic"
)

// reportTraced sends each of a program's two ranks as a node's part. Program 1 takes three seconds.
// No two traces are alike, or one would stand in for another.
func (s site) reportTraced(job profile.Job, program int) (parts []store.Part, traceBytes int64) {
	unit := time.Duration(program) * time.Second
	whole := synthetic.Traced([]trace.Event{synthetic.Finalize(unit)}, []trace.Event{synthetic.Finalize(3 * unit)})
	whole.Key, whole.Start, whole.End = fmt.Sprint(program), job.Start.Add(unit), job.End
	for _, rank := range whole.Ranks {
		world, node := *whole, fmt.Sprint("n", rank.Rank)
		rank.Node = node
		world.Ranks = []profile.Rank{rank}
		content := profile.Profile{
			Steps: []profile.Step{{ID: "0", Node: node, Start: job.Start, Ended: true}}, Worlds: []*profile.World{&world},
		}
		data, err := content.Encode()
		part := store.Part{
			ID: fmt.Sprint(job.Cluster, job.ID, node, program), Cluster: job.Cluster, JobID: job.ID, Node: node, At: job.Start.Unix(),
		}
		rig.Check(s.T, errors.Join(err, s.db.PutPart(s.Context(), part, data)))
		parts, traceBytes = append(parts, part), traceBytes+rank.Trace.Size
	}
	return parts, traceBytes
}

func (s site) storedWithTraces(run store.Run) *profile.Profile {
	figures, err := s.db.ReadProfile(s.Context(), run)
	rig.Check(s.T, err)
	traces, err := s.db.ReadTraces(s.Context(), run)
	rig.Check(s.T, err)
	stored, err := profile.Decode(bytes.NewReader(slices.Concat(profile.JoinTraces(figures, traces)...)))
	rig.Check(s.T, err)
	return stored
}

func isReplayed(world *profile.World) bool {
	return world.Replay != nil && world.Replay.Measured >= 3*time.Second
}

func lateTrace(s site) {
	job, run := s.job(1, 0)
	parts, size := s.reportTraced(job, 1)
	rig.Check(s.T, s.finish(s.Context(), job, parts[:1], waits{}))
	if world := s.stored(run).Worlds[0]; world.Replay == nil || world.Replay.Failure == "" {
		s.Errorf("with a rank missing, the replay is %+v", world.Replay)
	}
	rig.Check(s.T, s.finish(s.Context(), job, parts[1:], waits{}))
	if got := s.storedWithTraces(run); got.TraceBytes() != size || !isReplayed(got.Worlds[0]) || s.stored(run).TraceBytes() != 0 {
		s.Errorf("%d of %d bytes, and %+v", got.TraceBytes(), size, got.Worlds[0].Replay)
	}
}

// However the parts of two programs arrive, the first keeps all its traces and the second has none.
func tracesBeyondRoom(s site) {
	s.settings.Server.Deadline = time.Hour
	for i, arrival := range []string{"together", "node by node", "late"} {
		job, run := s.job(uint32(i+1), 0)
		job.Steps = []profile.AccountedStep{{ID: "0", Nodes: "n[0-1]", NodeCount: 2}}
		first, size := s.reportTraced(job, 1)
		second, _ := s.reportTraced(job, 2)
		s.settings.Probe.TraceJobLimit = size
		parts, waiting := slices.Concat(first, second), waits{}
		switch arrival {
		case "node by node":
			rig.Check(s.T, s.finish(s.Context(), job, []store.Part{first[0], second[0]}, waiting))
		case "late":
			rig.Check(s.T, s.finish(s.Context(), job, first, waiting))
			parts = second
		}
		rig.Check(s.T, s.finish(s.Context(), job, parts, waiting))
		got := s.storedWithTraces(run)
		if len(got.Worlds) != 2 || got.TraceBytes() != size || !isReplayed(got.Worlds[0]) ||
			isReplayed(got.Worlds[1]) || !slices.Contains(got.Gaps, profile.Gap{Reason: reason.TracesOverLimit}) {
			s.Errorf("%s: %d worlds, with %d of %d bytes: %+v", arrival, len(got.Worlds), got.TraceBytes(), size, got.Gaps)
		}
	}
}

func traceRetention(s site) {
	var runs []store.Run
	for i, age := range []int{100, 40, 3, 2, 1} {
		job, run := s.job(uint32(i+1), age)
		parts, _ := s.reportTraced(job, 1)
		rig.Check(s.T, errors.Join(s.finish(s.Context(), job, parts, waits{}), s.db.RecordMailAttempt(s.Context(), run, store.MailSent, 0)))
		runs = append(runs, run)
	}
	one, err := s.db.ReadTraces(s.Context(), runs[0])
	rig.Check(s.T, err)
	for _, step := range []struct {
		rules config.Retention
		kept  int
	}{
		{config.Retention{TraceStoreLimit: 1 << 30}, 5},
		{config.Retention{TraceStoreLimit: 1 << 30, ProfileDays: 90}, 4},
		{config.Retention{TraceStoreLimit: 1 << 30, TraceDays: 30}, 3},
		{config.Retention{TraceStoreLimit: int64(2 * len(one))}, 2},
	} {
		step.rules.StoreLimit = 1 << 30
		s.retain(step.rules, nil)
		for i, run := range runs {
			if traces, err := s.db.ReadTraces(s.Context(), run); err != nil || (len(traces) > 0) != (i >= len(runs)-step.kept) {
				s.Errorf("under %+v, run %d has %d bytes, %v", step.rules, i, len(traces), err)
			}
		}
	}
	if world := s.storedWithTraces(runs[1]).Worlds[0]; !isReplayed(world) {
		s.Errorf("after its trace has gone, the replay is %+v", world.Replay)
	}
}
