// Package tune runs a program many times, to find settings of its MPI library that make it faster.
package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"commprof/analysis/program"
	"commprof/analysis/tuning"
	"commprof/internal/userfile"
	"commprof/internal/words"
	"commprof/local"
	"commprof/local/launcher"
	"commprof/profile"
	"commprof/report"
	"commprof/report/view/trials"
	"commprof/slurm"
)

// Request is what to tune, and within what.
type Request struct {
	Command  launcher.Line
	Budget   time.Duration
	Folder   string        // for the runs' output; empty for a new one here
	Commprof []string      // the words that run this program, on any node
	Pause    time.Duration // after the warning, for a person to stop it
	Input    *os.File      // what each run reads; nil for nothing
	Slurm    slurm.Client
	Log      io.Writer
}

// Run delivers a result unless the program cannot be tuned at all, and ends the process if a signal asks for that. It then delivers what
// it has before it stops the current run: Slurm kills all of a batch job as soon as its script has died of the same signal.
func Run(ctx context.Context, request Request, deliver func(*trials.JSON) error) error {
	ctx = untilSignalled(ctx)
	result, err := run(ctx, request, deliver)
	if stop, wasStopped := errors.AsType[stopped](context.Cause(ctx)); wasStopped {
		if err != nil {
			_, _ = fmt.Fprintln(request.Log, "commprof:", err)
		}
		local.Ending{Signal: stop.Signal}.Exit()
	}
	if result != nil && result.Outcome == tuning.Unfinished {
		err = errors.Join(err, errors.New("tune did not finish: "+result.Why))
	}
	return err
}

func run(ctx context.Context, request Request, deliver func(*trials.JSON) error) (worded *trials.JSON, err error) {
	r, err := newRunner(ctx, request)
	if err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, r.endRun(0))
		r.input.close()
		_ = os.RemoveAll(r.scratch)
		if request.Folder == "" {
			_ = syscall.Rmdir(r.Folder) // it is empty if no run began
		}
	}()
	shown := launcher.Line(local.Shown(r.Command))
	_, _ = fmt.Fprintf(r.Log, "commprof: tune will run this command many times, for up to %s:\n  %s\n"+
		"Each run writes the program's files again, so use a short input that can be repeated.\n"+
		"The runs' output goes to %s.\n", words.Time(r.Budget.Seconds()), shown, words.Shell(r.Folder))
	if r.Pause > 0 {
		_, _ = fmt.Fprintf(r.Log, "It starts in %.0f s. Ctrl-C stops it at any time.\n", r.Pause.Seconds())
	}
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("%w before the first run", context.Cause(ctx))
	case <-time.After(r.Pause):
	}
	r.started = time.Now()
	first, world, err := r.first()
	if err != nil {
		return nil, err
	}
	result, err := tuning.Search(r, first, world, rand.New(rand.NewPCG(rand.Uint64(), 0)))
	if err != nil {
		return nil, err
	}
	result.Command, result.Folder, result.Runs = shown.String(), r.Folder, r.runs
	result.BudgetSeconds, result.UsedSeconds = r.Budget.Seconds(), time.Since(r.started).Seconds()
	// The answer's lines must work when they are pasted. The copies in the folder get passed on.
	kept := *result
	if result.Outcome == tuning.Gained {
		result.Paste, kept.Paste = r.lines(r.Command, result.Candidate.Settings), r.lines(shown, result.Candidate.Settings)
	}
	worded = trials.JSONOf(result)
	return worded, errors.Join(deliver(worded), r.keep(trials.JSONOf(&kept)))
}

func newRunner(ctx context.Context, request Request) (r *runner, err error) {
	r = &runner{Request: request, ctx: ctx}
	if local.UnderLauncher() {
		return nil, errors.New("tune starts the launcher itself, so it goes first, as in: commprof tune -- srun -n 4 ./app")
	}
	if _, err := local.FindCommand(r.Command[0]); err != nil {
		return nil, err
	}
	if r.host, err = os.Hostname(); err != nil {
		return nil, err
	}
	job := os.Getenv("SLURM_JOB_ID")
	if job == "" && filepath.Base(r.Command[0]) == "srun" {
		return nil, errors.New("outside an allocation each run would queue and get other nodes. " +
			"Get one first, as in: salloc -N 2 commprof tune -- srun ./app")
	}
	if left, isLimited := r.Slurm.TimeLeft(ctx, job); isLimited && r.Budget > left-min(left/10, time.Minute) {
		r.Budget = left - min(left/10, time.Minute)
		_, _ = fmt.Fprintf(r.Log, "commprof: the allocation ends in %s, so the budget is cut to fit.\n", words.Time(left.Seconds()))
	}
	if r.family, err = newFamily(r.Slurm, job, r.host); err != nil {
		return nil, err
	}
	if r.Folder, err = emptyFolder(r.Folder); err != nil {
		return nil, err
	}
	if r.absolute, err = filepath.Abs(r.Folder); err != nil {
		return nil, err
	}
	r.scratch = filepath.Join(r.absolute, "scratch-"+strconv.FormatUint(rand.Uint64(), 36)) // the program may have a scratch of its own
	r.input, err = newInput(r.Input, r.Folder)
	return r, err
}

func emptyFolder(name string) (string, error) {
	if name == "" {
		name, err := local.NewFolder("commprof-tune")
		if err != nil {
			return "", fmt.Errorf("cannot make a folder here for the runs' output, so name one with --folder DIR: %w", err)
		}
		return name, nil
	}
	if entries, _ := os.ReadDir(name); len(entries) > 0 {
		return "", fmt.Errorf("the folder %s is not empty: name a new one with --folder", name)
	}
	return name, os.MkdirAll(name, userfile.PrivateFolder)
}

// first runs the program as it is, learns how its launcher passes variables on, and returns the main world.
func (r *runner) first() (tuning.Trial, *profile.World, error) {
	r.say("profiling a first run")
	trial, whole, err := r.profileInto(filepath.Join(r.absolute, tuning.ProfileFolder), nil, r.Left())
	switch {
	case err != nil:
		return trial, nil, fmt.Errorf("in the first run: %w", err)
	case trial.Fault.Kind == tuning.Overran:
		return trial, nil, fmt.Errorf("the first run did not end within the budget of %s: "+
			"raise --budget, or give the program a shorter input; its output is in %s", words.Time(r.Budget.Seconds()), trial.Log)
	case !trial.Fault.IsSound():
		return trial, nil, fmt.Errorf("the command %s, with no setting changed. Its output is in %s%s",
			trials.Fault(trial.Fault), trial.Log, lastLines(trial.Log))
	case len(whole.Worlds) == 0:
		return trial, nil, errors.New("no MPI program was seen. Give the launcher's own line, as in: commprof tune -- srun -n 4 ./app\n" +
			"If it is one, `" + trials.ReportCommand(r.Folder) + "` may say why")
	}
	world := whole.Worlds[program.Main(whole.Worlds)]
	isElsewhere := func(rank profile.Rank) bool { return rank.Node != r.host }
	r.worlds, r.site = len(whole.Worlds), launcher.Site{
		Getenv: os.Getenv, OpenMPI: strings.HasPrefix(profile.LibraryName(world.Library), tuning.OpenMPI),
		OtherNodes: len(world.Ranks) < world.Size || slices.ContainsFunc(world.Ranks, isElsewhere),
	}
	return trial, world, nil
}

// keep puts every form in the folder, as getting another would take all the runs again.
func (r *runner) keep(result *trials.JSON) (failures error) {
	d := trials.Document(result)
	names := []string{"result.txt", "result.json", "result.html", "result.pdf"}
	files := userfile.NewSet(result.Folder, userfile.Private, names...)
	for _, name := range names {
		content, err := report.Answer(result, d, report.FormatOf(name))
		if err == nil {
			err = files.Write(name, userfile.Bytes(content))
		}
		failures = errors.Join(failures, err)
	}
	files.Moves.Say(r.Log)
	return failures
}
