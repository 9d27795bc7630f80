// Package local profiles one command with no Slurm, database or root.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"commprof/collector"
	"commprof/collector/node"
	"commprof/collector/processes"
	"commprof/collector/symbols"
	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/probe/preload"
	"commprof/probe/segment"
	"commprof/profile"
)

// Request is what to run, and where its results go.
type Request struct {
	Command  []string
	Options  string
	Output   string // a folder; empty for a new one here
	Probe    string
	Settings *config.Config
	Helper   symbols.Helper
	Log      io.Writer // never the command's standard output
}

// Run runs the command under the probe and writes the results. An error means that the
// command did not start. Later trouble is only logged, so that the ending stays the command's.
func Run(ctx context.Context, request Request) (Ending, error) {
	chosen, err := options.Parse(request.Options)
	if err != nil {
		return Ending{}, err
	}
	path, err := FindCommand(request.Command[0])
	if err != nil {
		return Ending{}, err
	}
	tellOuterJob()
	if chosen.Off {
		child, err := start(path, request.Command, preload.Off(os.Getenv))
		if err != nil {
			return Ending{}, err
		}
		return <-child, nil
	}

	output, err := prepareOutput(request.Output)
	if err != nil {
		return Ending{}, err
	}
	scratch, err := newScratch(request.Probe)
	if err != nil {
		return Ending{}, err
	}
	defer scratch.remove()

	recorder := recorder{Request: request, output: output, ranks: collector.WatchRanks(scratch.ranks(), uint32(os.Geteuid())), started: time.Now()}
	defer recorder.ranks.Close()
	recorder.processes = processes.Start(scratch.ranks(), recorder.started)
	recorder.traces = profile.RoomForJob(request.Settings.Probe.TraceJobLimit)
	recorder.node, _ = os.Hostname()
	if speaksForNode() {
		job, _ := strconv.ParseUint(os.Getenv("SLURM_JOB_ID"), 10, 32)
		recorder.network = node.Start(node.Kernel(), uint32(job), recorder.started)
	}
	recorder.keepProvisional()
	child, err := start(path, request.Command, preload.On(os.Getenv, scratch.probe, scratch.ranks(), preload.Plan{Options: chosen, Settings: request.Settings}))
	if err != nil {
		output.discardPart()
		return Ending{}, err
	}
	ending, ended := recorder.follow(ctx, child)

	if err := errors.Join(recorder.err, output.write(ctx, recorder.finish(ctx, ending, ended), request)); err != nil {
		_, _ = fmt.Fprintln(request.Log, "commprof:", err)
	}
	return ending, nil
}

// tellOuterJob keeps a profiled job that this runs in from being judged without the command.
func tellOuterJob() {
	if folder := os.Getenv(segment.DirectoryVariable); folder != "" {
		_ = os.WriteFile(filepath.Join(folder, "marker"+segment.SuffixOwnRun), nil, 0o600) // the job may be over
	}
}

// recorder gathers what the command's ranks leave.
type recorder struct {
	Request
	output                   output
	started, nextProvisional time.Time
	node                     string
	ranks                    *collector.Ranks
	processes                *processes.Watch
	network                  *node.Watch // nil if another rank's commprof run has the node
	parts                    []*profile.Profile
	traces                   profile.TraceRoom
	err                      error
}

// follow harvests as programs end, so that a script that runs many does not fill the memory.
func (r *recorder) follow(ctx context.Context, child <-chan Ending) (Ending, time.Time) {
	pace := collector.Pace{Start: r.started}
	for {
		if pace.Due(time.Now()) {
			harvested := len(r.parts)
			if r.harvest(ctx, false); len(r.parts) > harvested {
				pace.Quicken(time.Now())
			}
			r.keepProvisional()
			if now := time.Now(); r.processes.IsDue(now) {
				r.processes.Look(ctx, r.Helper, []int{os.Getpid()}, r.ranks.Processes(), now)
			}
		}
		if r.network != nil {
			r.network.Sample(time.Now())
		}
		select {
		case ending := <-child:
			ended := time.Now()
			if r.network != nil {
				r.parts = append(r.parts, r.network.Finish(r.node, ended))
			}
			r.processes.Wait()
			for r.harvest(ctx, true) {
			}
			return ending, ended
		case <-time.After(pace.Pause(r.ranks.Sample(time.Now()))):
		}
	}
}

func (r *recorder) harvest(ctx context.Context, final bool) (more bool) {
	if r.err != nil {
		return false
	}
	harvest, err := r.ranks.Harvest(r.node, final)
	if r.err = err; err != nil {
		return false
	}
	if len(harvest.Finds) > 0 {
		part := harvest.Merged()
		part.Gaps = append(part.Gaps, r.Helper.Name(ctx, part.Worlds)...)
		r.parts = append(r.parts, &profile.Profile{Gaps: part.Gaps})
		for _, world := range part.Worlds {
			r.parts = append(r.parts, r.traces.Admit(&profile.Profile{Worlds: []*profile.World{world}}))
		}
	}
	r.err = harvest.Discard()
	return harvest.More && r.err == nil
}

// keepProvisional saves what a rank has so far, ever more rarely. A launcher that aborts kills us along with the rank.
func (r *recorder) keepProvisional() {
	now := time.Now()
	if r.output.part == "" || now.Before(r.nextProvisional) {
		return
	}
	r.nextProvisional = now.Add(min(max(now.Sub(r.started)/10, collector.Interval), time.Minute))
	whole := r.describe(Ending{Signal: syscall.SIGKILL}, now)
	whole.Gaps = []profile.Gap{{
		What: "The last moments of some ranks, and their call sites' names", LostRanks: true,
		Why: "commprof run had not finished on them: they are still running, or the launcher killed it along with them, as it does on an abort. " +
			"Their figures are from its last snapshot, if it had time for one.",
	}}
	// The final write reports any trouble with the folder.
	_, _ = r.output.writeWhatFits(profile.Merge(slices.Concat([]*profile.Profile{whole, r.ranks.Snapshot(r.node)}, r.parts)...))
}

func (r *recorder) finish(ctx context.Context, ending Ending, ended time.Time) *profile.Profile {
	whole := r.describe(ending, ended)
	directory, _ := os.Getwd()
	whole.Gaps = r.Helper.Inspect(ctx, symbols.Command{Words: r.Command, Directory: directory, Path: os.Getenv("PATH")})
	return profile.Merge(append([]*profile.Profile{whole}, r.parts...)...)
}

func (r *recorder) describe(ending Ending, ended time.Time) *profile.Profile {
	whole := &profile.Profile{
		Job: profile.Job{
			UID: uint32(os.Geteuid()), User: os.Getenv("USER"), Name: filepath.Base(r.Command[0]), Nodes: r.node,
			State: "COMPLETED", ExitCode: fmt.Sprintf("%d:%d", ending.Status, int(ending.Signal)), Start: r.started, End: ended,
		},
		Steps: []profile.Step{{ID: "run", Node: r.node, Start: r.started, Ended: true, Options: r.Options, Command: r.Command}},
	}
	if ending != (Ending{}) {
		whole.Job.State = "FAILED"
	}
	if current, err := user.Current(); err == nil {
		whole.Job.User = current.Username
	}
	return whole
}
