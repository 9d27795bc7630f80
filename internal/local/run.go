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
	"syscall"
	"time"

	"commprof/collector"
	"commprof/collector/preload"
	"commprof/collector/symbols"
	"commprof/internal/options"
	"commprof/internal/profile"
)

// Request is what to run, and where its results go.
type Request struct {
	Command []string
	Options string
	Output  string // a folder; empty for a new one here
	Probe   string
	Exclude []string
	Helper  symbols.Helper
	Log     io.Writer // never the command's standard output
}

// Run runs the command under the probe and writes the results. An error means that the
// command did not start. Later trouble is only logged, so that the ending stays the command's.
func Run(ctx context.Context, request Request) (Ending, error) {
	chosen, err := options.Parse(request.Options)
	if err != nil {
		return Ending{}, err
	}
	path, err := findCommand(request.Command[0])
	if err != nil {
		return Ending{}, err
	}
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
	recorder.node, _ = os.Hostname()
	recorder.keepProvisional()
	child, err := start(path, request.Command, preload.On(os.Getenv, scratch.probe, scratch.ranks(), request.Exclude))
	if err != nil {
		output.discardPart()
		return Ending{}, err
	}
	ending, ended := recorder.follow(ctx, child)

	if err := errors.Join(recorder.err, output.write(recorder.finish(ctx, ending, ended), request)); err != nil {
		_, _ = fmt.Fprintln(request.Log, "commprof:", err)
	}
	return ending, nil
}

// recorder gathers what the command's ranks leave.
type recorder struct {
	Request
	output                   output
	started, nextProvisional time.Time
	node                     string
	ranks                    *collector.Ranks
	parts                    []*profile.Profile
	err                      error
}

// follow harvests as programs end, so that a script that runs many does not fill the memory.
func (r *recorder) follow(ctx context.Context, child <-chan Ending) (Ending, time.Time) {
	for {
		select {
		case ending := <-child:
			ended := time.Now()
			for r.harvest(ctx, true) {
			}
			return ending, ended
		case <-time.After(collector.Interval):
			r.harvest(ctx, false)
			r.keepProvisional()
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
	harvest.Gaps = append(harvest.Gaps, r.Helper.Name(ctx, harvest.Worlds)...)
	if len(harvest.Worlds)+len(harvest.Gaps) > 0 {
		r.parts = append(r.parts, harvest.Profile)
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
	r.nextProvisional = now.Add(min(now.Sub(r.started)/10, time.Minute))
	whole := r.describe(Ending{Signal: syscall.SIGKILL}, now)
	whole.Gaps = []profile.Gap{{
		What: "The last moments of some ranks, and their call sites' names", LostRanks: true,
		Why: "commprof run had not finished on them: they are still running, or the launcher killed it along with them, as it does on an abort. " +
			"Their figures are from its last snapshot, if it had time for one.",
	}}
	// The final write reports any trouble with the folder.
	_ = r.output.writeProfile(profile.Merge(slices.Concat([]*profile.Profile{whole, r.ranks.Snapshot(r.node)}, r.parts)...))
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
