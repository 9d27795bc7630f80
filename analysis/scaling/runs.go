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

	"commprof/analysis/ledger"
	"commprof/analysis/program"
	"commprof/analysis/summary"
	"commprof/internal/options"
	"commprof/internal/stats"
	"commprof/profile"
)

// ErrNoRuns leaves it to the notes to say why.
var ErrNoRuns = errors.New("there is no complete run to model")

// run is what a study needs of one world, so that many can be held at once.
type run struct {
	*profile.World // its names, size and start, and one rank as long as the longest

	source           string   // the user's name for the profile
	problem          float64  // its size, or 0 if none was given
	flaw             NoteKind // why it cannot be used, or 0
	seconds, outside float64  // the second is the mean rank's
	queued           float64  // the share of the time for which ranks were ready, and had no CPU
	sites            map[site]amounts
}

type site struct {
	call string
	profile.Site
}

// amounts are a time, a count and the bytes sent.
type amounts [3]float64

func (a amounts) plus(b amounts) amounts { return amounts{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

// AddProfile keeps a profile's runs for ChooseRuns. A size above 0 replaces the one that the job gave.
func (e *Experiment) AddProfile(source string, p *profile.Profile, size float64) {
	if len(p.Worlds) == 0 {
		e.note(Note{Kind: NoProgram, Name: source})
	}
	for _, world := range p.Worlds {
		account, ranks := ledger.RunIn(p.Job, world), float64(max(1, len(world.Ranks)))
		r := run{source: source, problem: cmp.Or(size, sizeOf(world, p)), sites: map[site]amounts{}}
		r.seconds, r.outside = account.Length, (account.RankSeconds-account.MPISeconds)/ranks
		r.World = &profile.World{Program: world.Program, Command: world.Command, Size: world.Size, Start: world.Start}
		r.Ranks = []profile.Rank{{Run: time.Duration(account.Seconds * float64(time.Second))}}
		if len(world.Ranks) < world.Size {
			r.flaw = RanksMissing
		} else if account.HasUnplacedStop() {
			r.flaw = Suspended
		}
		for _, rank := range world.Ranks {
			r.queued += stats.ShareOf(rank.Usage.MainQueued.Seconds(), rank.Usage.Span.Seconds()) / ranks
			if rank.Killed() {
				r.flaw = Killed
			} else if rank.Ongoing {
				r.flaw = StillRunning
			}
		}
		for _, cell := range world.Cells {
			if key := (site{cell.Call, cell.Site}); cell.Family != profile.FamilyLifecycle {
				r.sites[key] = r.sites[key].plus(amounts{cell.Time.Seconds(), float64(cell.Count), float64(cell.Bytes)})
			}
		}
		e.runs = append(e.runs, r)
	}
}

func (r run) isSameAs(other run) bool {
	return r.source != other.source && r.Start.Equal(other.Start) && r.seconds == other.seconds &&
		r.Size == other.Size && r.problem == other.problem
}

// sizeOf takes the size of the last step that began before the world on its first node, else that of the job.
func sizeOf(world *profile.World, p *profile.Profile) float64 {
	if len(world.Ranks) == 0 {
		return 0
	}
	var ofJob float64
	var last *profile.Step
	// Of steps that ran side by side, the one with the world's own command counts.
	isOwn := func(step *profile.Step) float64 { return boolean(step.Runs(world)) }
	for i := range p.Steps {
		step := &p.Steps[i]
		if step.ID == "batch" || step.ID == "run" {
			ofJob = cmp.Or(ofJob, sizeIn(step))
		}
		isOpen := !step.Start.After(cmp.Or(world.Ranks[0].Begin, world.Start)) &&
			(step.SeenEnded.IsZero() || step.SeenEnded.After(world.Start))
		if step.Node == world.Ranks[0].Node && isOpen &&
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

// ChooseRuns makes measurements of the profiles' runs of the named program, or else of the main one.
func (e *Experiment) ChooseRuns(name string) error {
	if e.runs == nil && e.Series != nil {
		return nil
	}
	if all := programsOf(e.runs); name != "" && !slices.Contains(all, name) {
		return fmt.Errorf("no run is of %q; the programs are %s", name, Quoted(all))
	}
	runs := e.usable(name)
	if len(runs) == 0 {
		return ErrNoRuns
	}
	e.Program = runs[0].Program
	names := []string{Ranks}
	if sized := slices.IndexFunc(runs, func(r run) bool { return r.problem > 0 }); sized >= 0 {
		if lacking := slices.IndexFunc(runs, func(r run) bool { return r.problem == 0 }); lacking >= 0 {
			return fmt.Errorf("a run in %s has a problem size, and one in %s has none: give each source's with --sizes",
				runs[sized].source, runs[lacking].source)
		}
		names = append(names, Size)
	}
	paths, each := callpathsOf(runs)
	for i, r := range runs {
		at := map[string]float64{Ranks: float64(r.Size)}
		if r.problem > 0 {
			at[Size] = r.problem
		}
		if err := e.add(names, at, WholeRun, Time, r.seconds); err != nil {
			return fmt.Errorf("%s: %w", r.source, err)
		}
		_ = e.add(names, at, OutsideMPI, Time, r.outside) // the parameters were just checked
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			for m, metric := range []string{Time, Count, BytesSent} {
				if metric != BytesSent || paths[path][m] > 0 {
					_ = e.add(names, at, path, metric, each[i][path][m]/float64(r.Size))
				}
			}
		}
	}
	return nil
}

func programsOf(runs []run) (names []string) {
	for _, r := range runs {
		names = append(names, r.Program)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// mainPrograms gives each source the main program of all the runs, or if it lacks that, the main one of the sources that do.
func mainPrograms(runs []run) map[string]string {
	chosen := map[string]string{}
	for rest := slices.Clone(runs); len(rest) > 0; {
		var worlds []*profile.World
		for _, r := range rest {
			worlds = append(worlds, r.World)
		}
		main := worlds[program.Main(worlds)].Program
		for _, r := range rest {
			if r.Program == main {
				chosen[r.source] = main
			}
		}
		rest = slices.DeleteFunc(rest, func(r run) bool {
			_, found := chosen[r.source]
			return found
		})
	}
	return chosen
}

// usable notes each run that it leaves out.
func (e *Experiment) usable(name string) (runs []run) {
	var others []run
	var crowded []int
	mains := mainPrograms(e.runs)
	for _, r := range e.runs {
		switch {
		case r.Program != cmp.Or(name, mains[r.source]):
			others = append(others, r)
		case slices.ContainsFunc(runs, r.isSameAs):
			e.note(Note{Kind: GivenTwice, Name: r.source})
		case r.flaw != 0:
			e.note(Note{Kind: r.flaw, Name: r.source, Ranks: r.Size})
		default:
			if runs = append(runs, r); r.queued > 0.2 {
				crowded = append(crowded, r.Size)
			}
		}
	}
	if programs := programsOf(runs); len(programs) > 1 {
		e.note(Note{Kind: MixedPrograms, Names: programs})
	}
	if others != nil && name == "" {
		e.note(Note{Kind: OtherPrograms, Names: programsOf(others)})
	}
	if crowded != nil {
		e.note(Note{Kind: Crowded, Count: len(crowded), Ranks: slices.Min(crowded)})
	}
	return runs
}

// callpathsOf sums the calls and sites of all runs, and of each. Lines tell sites apart, except in a module that was rebuilt between runs.
func callpathsOf(runs []run) (all map[string]amounts, each []map[string]amounts) {
	builds, rebuilt := map[string]string{}, map[string]bool{}
	for _, r := range runs {
		for site := range r.sites {
			if module := r.moduleOf(site); site.Module != "" {
				known, found := builds[module]
				builds[module], rebuilt[module] = site.BuildID, rebuilt[module] || found && known != site.BuildID
			}
		}
	}
	all = map[string]amounts{}
	for _, r := range runs {
		own := map[string]amounts{}
		// A fixed order gives the same sums each time.
		for _, site := range slices.SortedFunc(maps.Keys(r.sites), func(a, b site) int {
			return cmp.Compare(r.sites[a][0], r.sites[b][0])
		}) {
			for _, path := range []string{site.call, site.call + Separator + site.place(rebuilt[r.moduleOf(site)])} {
				all[path], own[path] = all[path].plus(r.sites[site]), own[path].plus(r.sites[site])
			}
		}
		each = append(each, own)
	}
	return all, each
}

// moduleOf is empty for the program, as one that is built for each size has names of its own.
func (r run) moduleOf(s site) string {
	if module := filepath.Base(s.Module); module != r.Program {
		return module
	}
	return ""
}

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
