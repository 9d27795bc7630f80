// Package tune runs a program many times, to find settings of its MPI library that make it faster.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"commprof/analysis/tuning"
	"commprof/internal/words"
	"commprof/local/launcher"
	"commprof/profile"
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

// Run delivers a result unless the program cannot be tuned at all. If the context ends, it delivers what it has, and only
// then stops the current run: Slurm kills all of a batch job as soon as its script has died of the same signal.
func Run(ctx context.Context, request Request, deliver func(*Result) error) (err error) {
	r, err := newRunner(ctx, request)
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, r.endRun(0))
		r.input.close()
		_ = os.RemoveAll(filepath.Join(r.absolute, scratchFolder))
	}()
	_, _ = fmt.Fprintf(r.Log, "commprof: tune will run this command many times, for up to %s:\n  %s\n"+
		"Each run writes the program's files again, so use a short input that can be repeated.\n"+
		"The runs' output goes to %s.\n", words.Time(r.Budget.Seconds()), r.Command, launcher.Quote(r.Folder))
	if r.Pause > 0 {
		_, _ = fmt.Fprintf(r.Log, "It starts in %.0f s. Ctrl-C stops it at any time.\n", r.Pause.Seconds())
	}
	select {
	case <-ctx.Done():
		_ = os.Remove(r.Folder)
		return fmt.Errorf("%w before the first run", context.Cause(ctx))
	case <-time.After(r.Pause):
	}
	r.started = time.Now()
	result := &Result{
		Command: r.Command.String(), Folder: r.Folder, BudgetSeconds: r.Budget.Seconds(), Scenarios: []*Scenario{newScenario("default", tuning.Settings{})},
		Paste: []string{}, Pairs: []tuning.Pair{}, Knobs: []tuning.Knob{}, Notes: []string{},
	}
	if err := r.tune(result); err != nil && result.Library == "" {
		return err
	} else if err != nil {
		result.Outcome, result.Why = Unfinished, err.Error()
	}
	result.Runs, result.UsedSeconds = r.runs, time.Since(r.started).Seconds()
	return deliver(result)
}

func (r *runner) tune(result *Result) error {
	r.say("profiling a first run")
	first, world, err := r.first()
	if err != nil {
		return err
	}
	if err := tuning.Knows(world.Library); err != nil {
		return err
	}
	result.Program, result.Library, result.Ranks, result.MPIShare = world.Program, profile.LibraryName(world.Library), world.Size, tuning.MPIShare(world)
	result.Scenarios[0].Seconds, result.Scenarios[0].Logs = []float64{first.seconds}, []string{first.log}
	r.site = launcher.Site{
		Getenv: os.Getenv, OpenMPI: strings.HasPrefix(result.Library, tuning.OpenMPI),
		OtherNodes: len(world.Ranks) < world.Size || slices.ContainsFunc(world.Ranks, func(rank profile.Rank) bool { return rank.Node != r.host }),
	}
	if len(world.Ranks) < world.Size {
		result.Notes = append(result.Notes, fmt.Sprintf("The search saw only %d of the %d ranks. To see all, give tune the launcher's own line, and a folder that all nodes share.",
			len(world.Ranks), world.Size))
	}
	r.say("default: %s, with %s in MPI on the rank that has most", words.Time(first.seconds), words.Percent(result.MPIShare))
	if result.MPIShare < tuning.LeastShare {
		result.Outcome, result.Why = NothingToTune, fmt.Sprintf("no rank spends even %g%% of the run in MPI", 100*tuning.LeastShare)
		return nil
	}
	tooShort := fmt.Errorf("a run takes %s, so tuning needs a budget of at least %s, and does better with %s",
		words.Time(first.wall.Seconds()), roundedUp((leastTime(first.wall)+3*first.wall)*10/9), roundedUp(40*first.wall))
	if r.left() < leastTime(first.wall) {
		return tooShort
	}
	controls, err := r.controls(hangFactor*first.wall + time.Minute) // MPI_T loads components that no run does
	if err != nil {
		return err
	}
	knobs, err := tuning.Plan(world, controls)
	if result.Knobs = append(result.Knobs, knobs...); err != nil {
		return err
	}
	if len(knobs) == 0 {
		result.Outcome, result.Why = NothingToTune, "no eager limit or algorithm that this library offers bears on the calls that take the time"
		return nil
	}
	for _, knob := range knobs {
		r.say("will vary %s (%s)", knob.Name, words.Counted(len(knob.Choices), "scenario"))
	}
	if r.left() < leastTime(first.wall) {
		return tooShort
	}
	s := search{bench: r, Result: result, lots: rand.New(rand.NewPCG(rand.Uint64(), 0)), say: r.say, usual: first.wall, longest: first.wall}
	if winner := s.run(); winner != nil {
		r.advise(result, winner)
	}
	return nil
}

func (r *runner) advise(result *Result, winner *Scenario) {
	result.Paste = r.lines(winner.Settings)
	if len(result.Paste) > len(winner.Settings) {
		result.Notes = append(result.Notes, "The last line replaces your launcher's line, which would override a setting or keep it from some ranks.")
	}
	if winner.reorders {
		result.Notes = append(result.Notes, "Another algorithm adds up a reduction in another order, so results may differ in their last digits. "+
			"Do not use it with an operation of your own that is not commutative.")
	}
}

// first runs the program as it is, and returns the world that used most time.
func (r *runner) first() (run, *profile.World, error) {
	folder := filepath.Join(r.absolute, ProfileFolder)
	result, whole, err := r.profileInto(folder, nil, r.left())
	switch {
	case err != nil:
		return result, nil, fmt.Errorf("in the first run: %w", err)
	case result.overran:
		return result, nil, fmt.Errorf("the first run did not end within the budget of %s: raise --budget, or give the program a shorter input; its output is in %s",
			words.Time(r.Budget.Seconds()), result.log)
	case result.fault != "":
		return result, nil, fmt.Errorf("the command %s, with no setting changed. Its output is in %s%s", result.fault, result.log, lastLines(result.log))
	case len(whole.Worlds) == 0:
		return result, nil, errors.New("no MPI program was seen. Give the launcher's own line, as in: commprof tune -- srun -n 4 ./app\n" +
			"If it is one, `commprof report " + launcher.Quote(filepath.Join(r.Folder, ProfileFolder)) + "` may say why")
	}
	r.worlds = len(whole.Worlds)
	return result, slices.MaxFunc(whole.Worlds, func(a, b *profile.World) int {
		return cmp.Compare(secondsOf(a)*float64(a.Size), secondsOf(b)*float64(b.Size))
	}), nil
}

// roundedUp writes a time as --budget takes it.
func roundedUp(span time.Duration) string {
	if span < 2*time.Minute {
		return fmt.Sprintf("%ds", span/time.Second+1)
	}
	return fmt.Sprintf("%dm", span/time.Minute+1)
}
