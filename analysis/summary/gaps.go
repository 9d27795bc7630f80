package summary

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"commprof/analysis/ledger"
	"commprof/internal/options"
	"commprof/profile"
	"commprof/profile/reason"
)

// longestList bounds the nodes, or the ranges of ranks, that a gap names.
const longestList = 8

// HasUnseen reports whether anything that used MPI, or may have, ran out of sight.
func (r *Report) HasUnseen() bool {
	return slices.ContainsFunc(r.NotMeasured, func(gap profile.Gap) bool { return gap.Unseen != "" })
}

func (r *Report) sight() ledger.Sight {
	hidesProcesses := func(gap profile.Gap) bool {
		return slices.Contains([]reason.Reason{
			reason.StepOff, reason.StepUnflagged, reason.MainStepUnflagged, reason.SwitchedOff, reason.StepUnreported, reason.PartDamaged,
			reason.ReadOnly, reason.LaterPrograms, reason.MergeFailed,
		}, gap.Reason)
	}
	return ledger.Sight{
		UnseenMPI: r.UnseenMPI, UnseenProgram: r.HasUnseen(), UnseenProcess: slices.ContainsFunc(r.NotMeasured, hidesProcesses),
	}
}

func (r *Report) noteGaps(p *profile.Profile) {
	seen := map[profile.Gap]bool{}
	for _, gap := range gapsOf(p) {
		if !seen[gap] {
			r.NotMeasured, seen[gap] = append(r.NotMeasured, gap), true
		}
		r.Complete = r.Complete && !gap.LostRanks
		r.UnseenMPI = r.UnseenMPI || gap.Unseen == reason.UnseenMPI
	}
}

// gapsOf lists all that was not measured. The gravest come first, and the first entry of a job without worlds says why.
func gapsOf(p *profile.Profile) []profile.Gap {
	var ofRanks, ofCalls, blind, beside []profile.Gap
	samples, isSampled := profile.Find[profile.Samples](p)
	for _, world := range p.Worlds {
		ofRanks, blind = append(ofRanks, rankGaps(p, world)...), append(blind, blindSpots(world)...)
	}
	unwatched := unwatchedNodes(p, samples)
	hasSamples := func(watch profile.Watch) bool { return watch.Method != profile.Unsampled }
	if slices.ContainsFunc(samples.Watches, hasSamples) && len(unwatched) == 0 {
		blind = slices.DeleteFunc(blind, func(gap profile.Gap) bool { return gap.Reason == reason.OpenMP })
	}
	if p.HasGPUs() {
		blind = append(blind, profile.Gap{Reason: reason.GPU})
	}
	blind = append(blind, unwatched...)
	weighty := weightyModules(samples)
	for _, gap := range p.Gaps {
		switch {
		case gap.Reason == reason.CodeUnreadable && !weighty[gap.Name]:
		case gap.BesideMPI:
			beside = append(beside, gap)
		default:
			ofCalls = append(ofCalls, gap)
		}
	}
	if p.Job.Estimated {
		blind = slices.Insert(blind, 0, profile.Gap{Reason: reason.EndEstimated})
	}
	grave := slices.Concat(memoryGaps(p.Job), snapshotGaps(p), ofRanks, ofCalls, silentSteps(p), containers(p))
	if len(p.Worlds) > 0 {
		return slices.Concat(grave, unprofiledSteps(p), blind, replayGaps(p), beside)
	}
	if len(grave) == 0 {
		grave = []profile.Gap{{Reason: whyNoMPI(p.Job)}}
	}
	aboutSamples := slices.DeleteFunc(beside, func(gap profile.Gap) bool { return gap.Subject != reason.Samples })
	if !isSampled {
		blind = nil
	}
	return slices.Concat(grave, unprofiledSteps(p), blind, aboutSamples)
}

// unwatchedNodes names those that had ranks and no samples, in a job of which other nodes had some.
func unwatchedNodes(p *profile.Profile, samples profile.Samples) []profile.Gap {
	var nodes []string
	seen := samples.Nodes()
	for _, world := range p.Worlds {
		for _, rank := range world.Ranks {
			if !seen[rank.Node] {
				nodes, seen[rank.Node] = append(nodes, rank.Node), true
			}
		}
	}
	if len(samples.Watches) == 0 || len(nodes) == 0 || !p.AsOf.IsZero() {
		return nil
	}
	named := nodes[:min(len(nodes), longestList)]
	return []profile.Gap{{Reason: reason.NodesUnsampled, Node: strings.Join(named, ", "), More: len(nodes) - len(named)}}
}

// weightyModules are the files of code that were on the stack for long enough that a report may list their functions.
func weightyModules(samples profile.Samples) map[string]bool {
	const leastShare, leastCompute = 0.01, 0.5
	var all, compute float64
	seconds := map[string]float64{}
	for _, stack := range samples.Stacks {
		if all += stack.Seconds; stack.State == profile.StateCompute {
			compute += stack.Seconds
		}
		seen := map[string]bool{}
		for _, frame := range samples.FramesOf(stack) {
			if path := frame.Module.Path; !seen[path] {
				seconds[path], seen[path] = seconds[path]+stack.Seconds, true
			}
		}
	}
	weighty := map[string]bool{}
	for path, own := range seconds {
		weighty[path] = own >= min(leastShare*all, max(leastShare*compute, leastCompute))
	}
	return weighty
}

func whyNoMPI(job profile.Job) reason.Reason {
	switch job.State {
	case "", "COMPLETED", profile.UnknownState:
		return reason.NoMPI
	case "FAILED":
		return reason.FailedWithoutMPI
	default:
		return reason.StoppedBeforeMPI
	}
}

func rankGaps(p *profile.Profile, world *profile.World) (gaps []profile.Gap) {
	var missing, killed rankList
	var diedIn tally[string, Call]
	next := 0
	for _, rank := range world.Ranks {
		missing.add(next, rank.Rank-1)
		next = rank.Rank + 1
		if rank.Killed() {
			killed.add(rank.Rank, rank.Rank)
			diedIn.at(rank.LastCall, Call{Name: rank.LastCall}).Count++
		}
	}
	missing.add(next, world.Size-1)

	if len(killed) > 0 {
		gap, most := killed.gap(reason.RanksKilled, world), diedIn.descending(func(call Call) float64 { return float64(call.Count) })[0]
		gap.Call, gap.Count, gap.Total = most.Name, int(most.Count), len(world.Ranks)
		gaps = append(gaps, gap)
	}
	if len(missing) > 0 {
		gaps = append(gaps, missing.gap(whyMissing(p, world), world))
	}
	return gaps
}

// whyMissing takes ranks to have run without the probe if nothing else accounts for them.
func whyMissing(p *profile.Profile, world *profile.World) reason.Reason {
	switch {
	case world.Ambiguous:
		return reason.RanksAmbiguous
	case !p.AsOf.IsZero():
		return reason.RanksAwaited
	case slices.ContainsFunc(p.Gaps, func(gap profile.Gap) bool { return gap.LostRanks }):
		return reason.RanksUncounted
	case p.Job.ID == 0:
		return reason.RanksElsewhere
	case len(p.Unreported()) > 0:
		return reason.RanksUnreported
	default:
		return reason.RanksUnexplained
	}
}

func silentSteps(p *profile.Profile) (gaps []profile.Gap) {
	if !p.AsOf.IsZero() {
		return nil
	}
	for _, step := range p.Unreported() {
		gaps = append(gaps, profile.Gap{
			Reason: reason.StepUnreported, Step: step.ID, Node: step.Nodes, Count: len(step.Reported), Total: step.NodeCount,
		})
	}
	return gaps
}

func unprofiledSteps(p *profile.Profile) (gaps []profile.Gap) {
	unflagged := reason.StepUnflagged
	if len(p.Worlds) == 0 {
		unflagged = reason.MainStepUnflagged
	}
	for _, step := range p.Job.Steps {
		if step.Unflagged && !p.WasSwitchedOff() {
			gaps = append(gaps, profile.Gap{Reason: unflagged, Step: step.ID})
		}
	}
	for _, step := range p.Steps {
		if chosen, _ := options.Parse(step.Options); chosen.Off {
			gaps = append(gaps, profile.Gap{Reason: reason.StepOff, Step: step.ID})
		} else if step.ReplacesPreload && len(p.Worlds) > 0 && !sawMPIDuring(p, step) {
			gaps = append(gaps, profile.Gap{Reason: reason.PreloadReplaced, Step: step.ID})
		}
	}
	return gaps
}

func containers(p *profile.Profile) (gaps []profile.Gap) {
	if p.HasGapAbout(reason.Container) {
		return nil // the probe saw the runtime, and has said more
	}
	runtimes := strings.Fields(reason.OtherRuntimes)
	if len(p.Worlds) == 0 {
		runtimes = append(runtimes, "apptainer", "singularity") // a probe that works marks these itself
	}
	for _, step := range p.Steps {
		for _, word := range step.Command {
			if runtime := filepath.Base(word); slices.Contains(runtimes, runtime) && !sawMPIDuring(p, step) {
				gaps = append(gaps, profile.Gap{Reason: reason.RuntimeInCommand, Name: runtime})
			}
		}
	}
	return gaps
}

func sawMPIDuring(p *profile.Profile, step profile.Step) bool {
	return slices.ContainsFunc(p.Worlds, func(world *profile.World) bool {
		return !world.End.Before(step.Start) && (step.SeenEnded.IsZero() || world.Start.Before(step.SeenEnded))
	})
}

// rankList holds ascending ranges of ranks.
type rankList [][2]int

func (l *rankList) add(first, last int) {
	switch end := len(*l) - 1; {
	case first > last:
	case end >= 0 && (*l)[end][1] == first-1:
		(*l)[end][1] = last
	default:
		*l = append(*l, [2]int{first, last})
	}
}

func (l rankList) gap(why reason.Reason, world *profile.World) profile.Gap {
	var ranges []string
	more := 0
	for i, r := range l {
		switch {
		case i >= longestList:
			more += r[1] - r[0] + 1
		case r[0] == r[1]:
			ranges = append(ranges, fmt.Sprint(r[0]))
		default:
			ranges = append(ranges, fmt.Sprintf("%d-%d", r[0], r[1]))
		}
	}
	return profile.Gap{Reason: why, Name: world.Program, Ranks: strings.Join(ranges, ", "), More: more}
}

// memoryGaps names the first step that ran out of memory. Its job may well have ended in another state.
func memoryGaps(job profile.Job) []profile.Gap {
	steps := slices.DeleteFunc(slices.Clone(job.Steps), func(step profile.AccountedStep) bool { return !step.OutOfMemory })
	switch {
	case len(steps) > 0:
		return []profile.Gap{{Reason: reason.OutOfMemory, Step: steps[0].ID, More: len(steps) - 1}}
	case job.State == "OUT_OF_MEMORY":
		return []profile.Gap{{Reason: reason.OutOfMemory}}
	default:
		return nil
	}
}

// snapshotGaps says what lies after the snapshots: the rest of a running job, or of a dead node's run.
func snapshotGaps(p *profile.Profile) []profile.Gap {
	running := !p.AsOf.IsZero()
	if len(p.Partial) == 0 {
		if running {
			return []profile.Gap{{Reason: reason.StillRunning}}
		}
		return nil
	}
	oldest := slices.MinFunc(p.Partial, func(a, b profile.Partial) int { return a.Taken.Compare(b.Taken) }).Taken
	gap := profile.Gap{At: oldest.Sub(p.Job.Start).Seconds()}
	switch nodes := p.PartialNodes(); {
	case running:
		gap.Reason, gap.Ago = reason.StillRunning, max(1, p.AsOf.Sub(oldest).Round(time.Second).Seconds())
	case len(nodes) == 1:
		gap.Reason, gap.Node = reason.NodeFellSilent, nodes[0]
	default:
		named := nodes[:min(len(nodes), longestList)]
		gap.Reason, gap.Node, gap.Count, gap.More = reason.NodesFellSilent, strings.Join(named, ", "), len(nodes), len(nodes)-len(named)
	}
	return []profile.Gap{gap}
}
