// Package local does what users ask for on their own machine: it profiles a command with no Slurm, database or root,
// and finds and saves profiles.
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
	"commprof/collector/samples"
	"commprof/collector/source"
	"commprof/collector/spool"
	"commprof/collector/symbols"
	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/probe/preload"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/profile/withhold"
)

// Request is what to run, and where its results go.
type Request struct {
	Command  []string
	Options  string
	Output   string // a folder; empty for a new one here
	Settings *config.Config
	Helper   symbols.Helper
	Log      io.Writer // never the command's standard output
}

func (r Request) say(format string, values ...any) {
	_, _ = fmt.Fprintf(r.Log, "commprof: "+format+"\n", values...)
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
		return <-child.ended, nil
	}

	output, err := prepareOutput(request.Output)
	if err != nil {
		return Ending{}, err
	}
	scratch, err := newScratch()
	if err != nil {
		return Ending{}, err
	}
	defer scratch.remove()

	recorder := newRecorder(request, output, scratch.ranks())
	defer recorder.sources.Close()
	recorder.keepProvisional()
	plan := preload.Plan{Options: chosen, Settings: request.Settings}
	child, err := start(path, request.Command, preload.On(os.Getenv, scratch.probe, scratch.ranks(), plan))
	if err != nil {
		_ = os.Remove(output.part) // the provisional one, if there is any
		return Ending{}, err
	}
	ending, ended := recorder.follow(ctx, child)

	if err := errors.Join(recorder.err, output.write(ctx, recorder.finish(ctx, ending, ended), request)); err != nil {
		request.say("%v", err)
	}
	return ending, nil
}

// tellOuterJob keeps a profiled job that this runs in from being judged without the command.
func tellOuterJob() {
	if folder := os.Getenv(segment.DirectoryVariable); folder != "" {
		_ = os.WriteFile(filepath.Join(folder, segment.UnnamedMarker+segment.SuffixOwnRun), nil, 0o600) // the job may be over
	}
}

// recorder gathers what the sources measure of the command.
type recorder struct {
	Request
	output                   output
	started, nextProvisional time.Time
	node                     string
	sources                  *collector.Sources
	filter                   withhold.Filter
	parts                    []*profile.Profile
	kept                     map[string]bool // the parts' identities
	traces                   profile.TraceRoom
	suspended                time.Duration
	err                      error
}

func newRecorder(request Request, output output, folder string) *recorder {
	r := &recorder{Request: request, output: output, started: time.Now(), kept: map[string]bool{}, filter: OwnFilter(request.Settings)}
	r.traces = profile.RoomForJob(request.Settings.Probe.TraceJobLimit)
	r.node, _ = os.Hostname()
	job, _ := strconv.ParseUint(os.Getenv("SLURM_JOB_ID"), 10, 32)
	// Under a launcher each rank has a run of its own, which has named its sites before the script goes on.
	var shelf *symbols.Shelf
	if output.part == "" {
		const most = 64 << 20
		shelf = symbols.NewShelf(os.TempDir(), most, most, func() int64 { return spool.Spare(os.TempDir()) })
	}
	r.sources = collector.StartSources(source.Job{
		ID: uint32(job), UID: uint32(os.Geteuid()), Folder: folder, Start: r.started, Filter: r.filter, NotForNode: !speaksForNode(),
		Shelf: shelf, Unsampled: !request.Settings.Collector.Samples,
	}, samples.NewRoom())
	return r
}

// follow collects as programs end, so that a script that runs many does not fill the memory.
func (r *recorder) follow(ctx context.Context, child child) (Ending, time.Time) {
	step := source.Step{Step: profile.Step{Node: r.node, Start: r.started}, Helper: r.Helper, Root: os.Getpid(), Child: child.id}
	round := source.Round{Steps: []source.Step{step}, Resumed: func() bool { return false }, Keep: r.keep}
	suspension, release := catchSuspension()
	defer release()
	for {
		if r.sources.Due(time.Now()) {
			if r.err == nil {
				_, r.err = r.sources.Collect(ctx, round)
			}
			r.keepProvisional()
		}
		pause := max(0, r.sources.Sample(ctx))
		due := time.Now().Add(pause)
		select {
		case <-suspension:
			r.suspended += suspendOnce(r.sources.HaveStopped)
			r.sources.Continued()
		case ending := <-child.ended:
			ended := r.started.Add(time.Since(r.started)) // whatever has set the clock since
			r.noteOversleep(due)
			round.Final = true
			for more := true; more; {
				more, r.err = r.sources.Collect(ctx, round)
			}
			return ending, ended
		case <-time.After(pause):
			r.noteOversleep(due)
		}
	}
}

// noteOversleep is all that can be known of a suspension that came without warning.
func (r *recorder) noteOversleep(due time.Time) {
	const longestDelay = 2 * time.Second
	if late := time.Since(due); late > longestDelay {
		r.suspended += late
	}
}

func (r *recorder) keep(part source.Part) error {
	if !r.kept[part.Identity()] {
		r.parts, r.kept[part.Identity()] = append(r.parts, r.traces.Admit(part.Profile)), true
	}
	return nil
}

// keepProvisional saves what a rank has so far, ever more rarely. A launcher that aborts kills us along with the rank.
func (r *recorder) keepProvisional() {
	now := time.Now()
	if r.output.part == "" || now.Before(r.nextProvisional) {
		return
	}
	r.nextProvisional = now.Add(min(max(now.Sub(r.started)/10, source.Interval), time.Minute))
	whole := r.describe(Ending{Signal: syscall.SIGKILL}, now)
	whole.Gaps = []profile.Gap{{Reason: reason.RunUnfinished}}
	// The final write reports any trouble with the folder.
	_, _ = r.output.writeWhatFits(profile.Merge(slices.Concat([]*profile.Profile{whole, r.sources.Snapshot(r.node)}, r.parts)...))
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
			Suspended: r.suspended.Round(time.Millisecond),
		},
		Steps: []profile.Step{
			r.filter.Step(profile.Step{ID: "run", Node: r.node, Start: r.started, Ended: true, Options: r.Options, Command: r.Command}),
		},
	}
	if ending != (Ending{}) {
		whole.Job.State = "FAILED"
	}
	if current, err := user.Current(); err == nil {
		whole.Job.User = current.Username
	}
	return whole
}
