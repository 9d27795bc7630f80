package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"commprof/analysis/tuning"
	"commprof/internal/words"
	"commprof/local"
	"commprof/local/launcher"
	"commprof/local/mpit"
	"commprof/probe/segment"
	"commprof/profile"
)

// ProfileFolder keeps the first run's profile.
const ProfileFolder = "profile"

// scratchFolder has the later ones, until they are read.
const scratchFolder = "scratch"

// runner is the real bench.
type runner struct {
	Request
	ctx      context.Context
	absolute string // the folder, for ranks that start elsewhere
	host     string
	input    *input
	family   *family
	started  time.Time
	runs     int
	leader   int // of a run that has yet to be cleared away, or 0
	site     launcher.Site
	worlds   int // that the first run had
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
		return nil, errors.New("outside an allocation each run would queue and get other nodes. Get one first, as in: salloc -N 2 commprof tune -- srun ./app")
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
	return name, os.MkdirAll(name, 0o777)
}

// margin is kept back from the budget, for stopping a run and writing the results.
func (r *runner) margin() time.Duration { return min(r.Budget/10, grace+time.Second) }

func (r *runner) left() time.Duration { return r.Budget - r.margin() - time.Since(r.started) }

func (r *runner) say(format string, arguments ...any) {
	clock := func(span time.Duration) string {
		return fmt.Sprintf("%d:%02d", span/time.Minute, span%time.Minute/time.Second)
	}
	_, _ = fmt.Fprintf(r.Log, "[%s of %s] %s\n", clock(time.Since(r.started)), clock(r.Budget), fmt.Sprintf(format, arguments...))
}

// lines are what a user pastes to get the settings.
func (r *runner) lines(settings tuning.Settings) (lines []string) {
	for _, name := range settings.Names() {
		lines = append(lines, "export "+launcher.Quote(name+"="+settings[name]))
	}
	if line := r.Command.Carrying(settings, r.site); !slices.Equal(line, r.Command) {
		lines = append(lines, line.String())
	}
	return lines
}

// plain runs exactly what would be pasted.
func (r *runner) plain(settings tuning.Settings, limit time.Duration) (run, error) {
	return r.launch(r.Command.Carrying(settings, r.site), settings, limit)
}

// profiled also checks that the program ran to its end, which a script's status need not tell, and that the settings took hold.
func (r *runner) profiled(settings tuning.Settings, limit time.Duration) (run, error) {
	folder := filepath.Join(r.absolute, scratchFolder, strconv.Itoa(r.runs+1))
	defer func() { _ = os.RemoveAll(folder) }()
	result, whole, err := r.profileInto(folder, settings, limit)
	if err != nil || result.fault != "" || result.overran {
		return result, err
	}
	if len(whole.Worlds) < r.worlds {
		result.fault = "did not start MPI"
		return result, nil
	}
	for _, part := range append(local.Parts(folder), whole) {
		for _, world := range part.Worlds {
			if ignored := tuning.Ignored(world, settings); ignored != "" {
				result.fault = "had no effect: " + ignored
				return result, nil
			}
		}
	}
	return result, nil
}

func (r *runner) profileInto(folder string, settings tuning.Settings, limit time.Duration) (run, *profile.Profile, error) {
	result, err := r.launch(r.underProbe(settings, folder), settings, limit)
	if err != nil || result.fault != "" || result.overran {
		return result, nil, err
	}
	whole, err := local.Load(folder)
	if err != nil {
		result.fault = fmt.Sprintf("left no profile (%v)", err)
		return result, nil, nil
	}
	result.seconds = 0
	for _, world := range whole.Worlds {
		result.seconds += secondsOf(world)
		if slices.ContainsFunc(world.Ranks, func(rank profile.Rank) bool { return !rank.Finished }) {
			result.fault = "did not reach MPI_Finalize"
		}
	}
	return result, whole, nil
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

// controls asks MPI_T in the program itself, started as in every run, and stops it as it starts MPI.
func (r *runner) controls(limit time.Duration) (map[string]string, error) {
	r.say("asking MPI_T which variables the library has")
	folder := filepath.Join(r.absolute, scratchFolder, "mpit")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	// The list goes to a file, as the launcher may send the output anywhere. A program stopped for this ends with status 1.
	script := segment.ListVariable + `=1 "$@" >>"$0/list-$$"; exit 0`
	result, err := r.launch(r.underProbe(nil, folder, "/bin/sh", "-c", script, folder), nil, min(limit, r.left()))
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
	return nil, fmt.Errorf("MPI_T did not list the library's variables; see %s", result.log)
}

func secondsOf(world *profile.World) float64 {
	longest := time.Microsecond
	for _, rank := range world.Ranks {
		longest = max(longest, rank.Run+rank.Paused)
	}
	return longest.Seconds()
}

// lastLines quotes the end of a log, without its heading and without what a terminal would act on.
func lastLines(path string) (text string) {
	const mostLines, mostBytes = 12, 2000
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	end, _ := file.Seek(0, io.SeekEnd)
	tail := make([]byte, min(end, mostBytes))
	_, _ = file.ReadAt(tail, end-int64(len(tail)))
	lines := slices.DeleteFunc(strings.Split(string(tail), "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || strings.HasPrefix(line, logMark)
	})
	for _, line := range lines[max(0, len(lines)-mostLines):] {
		text += "\n  " + strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, line)
	}
	if text != "" {
		text = ", and ends:" + text
	}
	return text
}
