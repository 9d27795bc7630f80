package tune

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"commprof/analysis/ledger"
	"commprof/analysis/tuning"
	"commprof/internal/userfile"
	"commprof/internal/words"
	"commprof/local/launcher"
	"commprof/local/mpit"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/saved"
	"commprof/report/view/trials"
)

// runner is the search's bench.
type runner struct {
	Request
	ctx      context.Context
	absolute string // the folder, for ranks that start elsewhere
	scratch  string // has the profiles of all runs but the first, until they are read
	host     string
	input    *input
	family   *family
	started  time.Time
	runs     int
	leader   int // of a run that has yet to be cleared away, or 0
	site     launcher.Site
	worlds   int // that the first run had
}

// Left keeps a margin back from the budget, for stopping a run and writing the results.
func (r *runner) Left() time.Duration {
	return r.Budget - min(r.Budget/10, grace+time.Second) - time.Since(r.started)
}

func (r *runner) Tell(step any) { r.say(trials.Progress(step)) }

func (r *runner) say(text string) {
	clock := func(span time.Duration) string {
		return fmt.Sprintf("%d:%02d", span/time.Minute, span%time.Minute/time.Second)
	}
	_, _ = fmt.Fprintf(r.Log, "[%s of %s] %s\n", clock(time.Since(r.started)), clock(r.Budget), text)
}

// lines are what a user pastes to get the settings.
func (r *runner) lines(command launcher.Line, settings tuning.Settings) (lines []string) {
	for _, assignment := range settings.Assignments() {
		lines = append(lines, "export "+words.Shell(assignment))
	}
	if line := command.Carrying(settings, r.site); !slices.Equal(line, command) {
		lines = append(lines, line.String())
	}
	return lines
}

// Plain runs exactly what would be pasted.
func (r *runner) Plain(settings tuning.Settings, limit time.Duration) (tuning.Trial, error) {
	return r.launch(r.Command.Carrying(settings, r.site), settings, limit)
}

// Profiled also checks that the program ran to its end, which a script's status need not tell, and that the settings took hold.
func (r *runner) Profiled(settings tuning.Settings, limit time.Duration) (tuning.Trial, error) {
	folder := filepath.Join(r.scratch, strconv.Itoa(r.runs+1))
	defer func() { _ = os.RemoveAll(folder) }()
	trial, whole, err := r.profileInto(folder, settings, limit)
	if err != nil || !trial.Fault.IsSound() {
		return trial, err
	}
	if len(whole.Worlds) < r.worlds {
		trial.Fault.Kind = tuning.NoInit
		return trial, nil
	}
	for _, part := range append(saved.Parts(folder), whole) {
		for _, world := range part.Worlds {
			trial.Fault = cmp.Or(trial.Fault, tuning.Ignored(world, settings))
		}
	}
	return trial, nil
}

func (r *runner) profileInto(folder string, settings tuning.Settings, limit time.Duration) (tuning.Trial, *profile.Profile, error) {
	trial, err := r.launch(r.underProbe(settings, folder), settings, limit)
	if err != nil || !trial.Fault.IsSound() {
		return trial, nil, err
	}
	whole, err := saved.Load(folder)
	if err != nil {
		trial.Fault = tuning.Fault{Kind: tuning.NoProfile, Err: err}
		return trial, nil, nil //nolint:nilerr // it speaks against the settings, and ends no search
	}
	trial.Seconds = 0
	for _, world := range whole.Worlds {
		trial.Seconds += max(1e-6, ledger.RunOf(world).Seconds) // the search divides by it
		if slices.ContainsFunc(world.Ranks, func(rank profile.Rank) bool { return !rank.Finished }) {
			trial.Fault.Kind = tuning.NoFinalize
		}
	}
	return trial, whole, nil
}

// underProbe puts `commprof run` before each rank, which reaches all nodes, or else before the whole line.
func (r *runner) underProbe(settings tuning.Settings, folder string, before ...string) launcher.Line {
	wrapper := slices.Concat(before, r.Commprof, []string{"run", "--quiet", "--with", "nopapi", "-o", folder, "--"})
	line := r.Command.Carrying(settings, r.site)
	if wrapped, found := line.Wrapped(wrapper...); found {
		return wrapped
	}
	return slices.Concat(wrapper, line)
}

// Controls asks MPI_T in the program itself, started as in every run, and stops it as it starts MPI.
func (r *runner) Controls(limit time.Duration) (map[string]string, error) {
	r.say("asking MPI_T which variables the library has")
	folder := filepath.Join(r.scratch, "mpit")
	if err := os.MkdirAll(folder, userfile.PrivateFolder); err != nil {
		return nil, err
	}
	// The list goes to a file, as the launcher may send the output anywhere. A program stopped for this ends with status 1.
	script := segment.ListVariable + `=1 "$@" >>"$0/list-$$"; exit 0`
	result, err := r.launch(r.underProbe(nil, folder, "/bin/sh", "-c", script, folder), nil, limit)
	if err != nil {
		return nil, err
	}
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		output, _ := os.ReadFile(filepath.Join(folder, file.Name()))
		if listing := mpit.Parse(string(output)); listing.Library != "" {
			return listing.Values(), nil
		}
	}
	return nil, fmt.Errorf("MPI_T did not list the library's variables; see %s", result.Log)
}
