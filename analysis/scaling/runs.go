package scaling

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"commprof/internal/stats"

	"commprof/analysis/summary"
	"commprof/internal/options"
	"commprof/internal/words"
	"commprof/profile"
)

// Run is what a study needs of one world. Its figures are the mean rank's.
type Run struct {
	Source, Program string // Source is the user's name for the profile
	Ranks           int
	Size            float64 // 0 if none was given

	flaw             string // why it cannot be used
	start            time.Time
	seconds, outside float64
	queued           float64 // the share of the time for which ranks were ready, and had no CPU
	sites            map[site]amounts
}

type site struct {
	call string
	profile.Site
}

// amounts are in the order of siteMetrics.
type amounts [3]float64

func siteMetrics() []string { return []string{Time, Count, BytesSent} }

// RunsOf reduces a profile, so that many can be studied at once.
func RunsOf(source string, p *profile.Profile) []Run {
	var runs []Run
	for _, world := range p.Worlds {
		run := Run{Source: source, Program: world.Program, Ranks: world.Size, Size: sizeOf(world, p), start: world.Start, sites: map[site]amounts{}}
		ranks := float64(len(world.Ranks))
		for _, rank := range world.Ranks {
			run.seconds = max(run.seconds, rank.Run.Seconds())
			run.outside += (rank.Run - rank.MPI).Seconds() / ranks
			run.queued += stats.ShareOf(rank.Usage.MainQueued.Seconds(), rank.Usage.Span.Seconds()) / ranks
			if rank.Killed() {
				run.flaw = "it did not reach MPI_Finalize"
			} else if rank.Ongoing {
				run.flaw = "it is still running"
			}
		}
		if len(world.Ranks) < world.Size && run.flaw == "" {
			run.flaw = "some of its ranks were not measured"
		}
		for _, cell := range world.Cells {
			if key := (site{cell.Call, cell.Site}); cell.Family != profile.FamilyLifecycle {
				run.sites[key] = run.sites[key].plus(amounts{cell.Time.Seconds(), float64(cell.Count), float64(cell.Bytes)})
			}
		}
		runs = append(runs, run)
	}
	return runs
}

func (r Run) isSameAs(other Run) bool {
	return r.Source != other.Source && r.start.Equal(other.start) && r.seconds == other.seconds && r.Ranks == other.Ranks && r.Size == other.Size
}

func (a amounts) plus(b amounts) amounts { return amounts{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

// sizeOf takes the size of the last step that began before the world on its first node, else that of the job.
func sizeOf(world *profile.World, p *profile.Profile) float64 {
	if len(world.Ranks) == 0 {
		return 0
	}
	var ofJob float64
	var last *profile.Step
	// Of steps that ran side by side, the one with the world's own command counts.
	isOwn := func(step *profile.Step) float64 { return boolean(strings.Join(step.Command, " ") == world.Command) }
	for i := range p.Steps {
		step := &p.Steps[i]
		if step.ID == "batch" || step.ID == "run" {
			ofJob = cmp.Or(ofJob, sizeIn(step))
		}
		if step.Node == world.Ranks[0].Node && !step.Start.After(cmp.Or(world.Ranks[0].Begin, world.Start)) && (step.SeenEnded.IsZero() || step.SeenEnded.After(world.Start)) &&
			(last == nil || cmp.Or(cmp.Compare(isOwn(step), isOwn(last)), step.Start.Compare(last.Start)) > 0) {
			last = step
		}
	}
	if last == nil {
		return ofJob
	}
	// A step's end is seen late, so one that has already had a program has probably ended.
	if slices.ContainsFunc(p.Worlds, func(other *profile.World) bool {
		return other.Start.After(last.Start) && other.Start.Before(world.Start) && other.End.Before(world.Start)
	}) {
		return cmp.Or(ofJob, sizeIn(last))
	}
	return cmp.Or(sizeIn(last), ofJob)
}

func sizeIn(step *profile.Step) float64 {
	chosen, _ := options.Parse(step.Options)
	return chosen.Size
}

// AddRuns takes from each source the runs of the named program, or else of the one that took the most core time overall.
func (e *Experiment) AddRuns(runs []Run, program string) error {
	runs, err := e.choose(runs, program)
	if err != nil {
		return err
	}
	names := []string{Ranks}
	if sized := slices.IndexFunc(runs, func(run Run) bool { return run.Size > 0 }); sized >= 0 {
		if lacking := slices.IndexFunc(runs, func(run Run) bool { return run.Size == 0 }); lacking >= 0 {
			return fmt.Errorf("a run in %s has a problem size, and one in %s has none: give each source's with --sizes", runs[sized].Source, runs[lacking].Source)
		}
		names = append(names, Size)
	}
	paths, each := callpathsOf(runs)
	for i, run := range runs {
		at := map[string]float64{Ranks: float64(run.Ranks)}
		if run.Size > 0 {
			at[Size] = run.Size
		}
		if err := e.add(names, at, WholeRun, Time, run.seconds); err != nil {
			return fmt.Errorf("%s: %w", run.Source, err)
		}
		_ = e.add(names, at, OutsideMPI, Time, run.outside) // the parameters were just checked
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			for m, metric := range siteMetrics() {
				if metric != BytesSent || paths[path][m] > 0 {
					_ = e.add(names, at, path, metric, each[i][path][m]/float64(run.Ranks))
				}
			}
		}
	}
	return nil
}

func (e *Experiment) choose(all []Run, program string) (runs []Run, err error) {
	weight := map[string]float64{}
	for _, run := range all {
		weight[run.Program] += run.seconds * float64(run.Ranks)
	}
	chosen := map[string]string{}
	for _, run := range all {
		if known, found := chosen[run.Source]; !found || weight[run.Program] > weight[known] {
			chosen[run.Source] = cmp.Or(program, run.Program)
		}
	}
	if _, found := weight[program]; program != "" && !found {
		return nil, fmt.Errorf("no run is of %q; the programs are %s", program, quoted(slices.Sorted(maps.Keys(weight))))
	}
	others, programs := map[string]bool{}, map[string]bool{}
	var crowded []int
	for _, run := range all {
		switch {
		case run.Program != chosen[run.Source]:
			others[run.Program] = true
		case slices.ContainsFunc(runs, run.isSameAs):
			e.note("A run in %s is given twice, and counts once.", run.Source)
		case run.flaw != "":
			e.note("A run of %s in %s is left out: %s.", words.Counted(run.Ranks, "rank"), run.Source, run.flaw)
		default:
			runs, programs[run.Program] = append(runs, run), true
			if run.queued > 0.2 {
				crowded = append(crowded, run.Ranks)
			}
		}
	}
	if len(runs) == 0 {
		return nil, errors.New(strings.Join(append([]string{"there is no complete run to model."}, e.Notes...), " "))
	}
	if e.Program = runs[0].Program; len(programs) > 1 {
		e.note("The runs are of different programs (%s), and are modelled as one. Choose one with --program.", quoted(slices.Sorted(maps.Keys(programs))))
	}
	if len(others) > 0 && program == "" {
		e.note("Runs of %s are left out. Choose another program with --program.", quoted(slices.Sorted(maps.Keys(others))))
	}
	if len(crowded) > 0 {
		e.note("Ranks had to wait for a core in %d of the runs, the smallest with %s, so those times say little about the program. Counts and bytes are not affected.",
			len(crowded), words.Counted(slices.Min(crowded), "rank"))
	}
	return runs, nil
}

func (e *Experiment) note(format string, values ...any) {
	if note := fmt.Sprintf(format, values...); !slices.Contains(e.Notes, note) {
		e.Notes = append(e.Notes, note)
	}
}

// callpathsOf sums the calls and sites of all runs, and of each. Lines tell sites apart, except in a module that was rebuilt between runs.
func callpathsOf(runs []Run) (all map[string]amounts, each []map[string]amounts) {
	builds, rebuilt := map[string]string{}, map[string]bool{}
	for _, run := range runs {
		for site := range run.sites {
			module := filepath.Base(site.Module)
			if site.Module == "" {
				continue
			}
			if module == run.Program { // programs that are built for each size have names of their own
				module = ""
			}
			if known, found := builds[module]; found && known != site.BuildID {
				rebuilt[module] = true
			}
			builds[module] = site.BuildID
		}
	}
	all = map[string]amounts{}
	for _, run := range runs {
		own := map[string]amounts{}
		for _, site := range slices.SortedFunc(maps.Keys(run.sites), func(a, b site) int { return slices.Compare(run.sites[a].list(), run.sites[b].list()) }) {
			module := filepath.Base(site.Module)
			for _, path := range []string{site.call, site.call + Separator + site.place(rebuilt[module] || module == run.Program && rebuilt[""])} {
				all[path], own[path] = all[path].plus(run.sites[site]), own[path].plus(run.sites[site])
			}
		}
		each = append(each, own)
	}
	return all, each
}

func (a amounts) list() []float64 { return a[:] }

func (s site) place(rebuilt bool) string {
	name := summary.PlaceOf(s.Site).Function
	switch {
	case rebuilt && s.Function == "":
		name = "unnamed code"
	case !rebuilt && s.File != "":
		name = fmt.Sprintf("%s:%d in %s", filepath.Base(s.File), s.Line, name)
	}
	return strings.ReplaceAll(name, Separator, "- >")
}
