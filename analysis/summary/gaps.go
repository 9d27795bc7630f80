package summary

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"commprof/internal/options"
	"commprof/profile"
)

// gapsOf lists all that was not measured. The gravest come first, and the first entry of a job without worlds says why.
func gapsOf(p *profile.Profile) []profile.Gap {
	gaps := slices.Concat(memoryGaps(p.Job), snapshotGaps(p))
	for _, world := range p.Worlds {
		gaps = append(gaps, rankGaps(p, world)...)
	}
	var ofCalls, beside []profile.Gap
	for _, gap := range p.Gaps {
		if gap.BesideMPI {
			beside = append(beside, gap)
		} else {
			ofCalls = append(ofCalls, gap.Classified())
		}
	}
	gaps = slices.Concat(gaps, ofCalls, silentSteps(p), containers(p))
	if len(p.Worlds) == 0 && len(gaps) == 0 {
		gaps = append(gaps, noMPI(p.Job))
	}
	gaps = append(gaps, unprofiledSteps(p)...)
	if len(p.Worlds) > 0 {
		gaps = slices.Concat(gaps, blindSpots(p), beside)
	}
	var distinct tally[profile.Gap, profile.Gap]
	for _, gap := range gaps {
		distinct.at(gap, gap)
	}
	return distinct.items
}

func wasStopped(job profile.Job) bool {
	return !slices.Contains([]string{"", "COMPLETED", "FAILED"}, job.State)
}

func noMPI(job profile.Job) profile.Gap {
	if wasStopped(job) {
		return profile.Gap{What: "MPI calls", Why: "The job was stopped before any program was seen to start MPI.", LostRanks: true}
	}
	why := "No program was seen to start MPI. If one does use MPI, it is out of sight: linked statically, inside a container, " +
		"started over ssh, or with LD_PRELOAD replaced."
	if job.State == "FAILED" {
		why = "The job failed, perhaps before its program started: see its output. " + why
	}
	return profile.Gap{What: "MPI calls", Why: why}
}

func rankGaps(p *profile.Profile, world *profile.World) []profile.Gap {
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

	var gaps []profile.Gap
	if len(killed) > 0 {
		why := "Killed, or exited without MPI_Finalize. Everything up to then is counted."
		if most := diedIn.descending(func(call Call) float64 { return float64(call.Count) })[0]; most.Name != "" {
			why += fmt.Sprintf(" Inside %s at the time: %d of %d.", most.Name, most.Count, len(world.Ranks))
		}
		gaps = append(gaps, profile.Gap{What: fmt.Sprintf("The end of the run on %s of %s", killed, world.Program), Why: why, LostRanks: true})
	}
	if len(missing) > 0 {
		why, unseen := whyMissing(p, world)
		gaps = append(gaps, profile.Gap{What: fmt.Sprintf("All of %s of %s", missing, world.Program), Why: why, LostRanks: true, Unseen: unseen})
	}
	return gaps
}

// whyMissing takes ranks to have run without the probe if nothing else accounts for them.
func whyMissing(p *profile.Profile, world *profile.World) (why string, unseen profile.Unseen) {
	switch {
	case world.Ambiguous:
		return "Several programs ran at once under one launcher key, so their ranks cannot be told apart and are listed separately.", ""
	case !p.AsOf.IsZero():
		return "Their nodes have sent no snapshot of them yet.", ""
	case slices.ContainsFunc(p.Gaps, func(gap profile.Gap) bool { return gap.LostRanks }):
		return "No counters came from them. The entries below give the likely reason.", ""
	case p.Job.ID == 0:
		return "They ran on another node, or without the probe. On several nodes, put commprof after the launcher: " +
			"srun commprof run -o DIR -- PROGRAM, and then commprof report DIR.", profile.UnseenMPI
	case len(p.Unreported()) > 0:
		return "No data came for them: their node did not report or lacks the plugin.", ""
	default:
		return "No data came for them: their node did not report or lacks the plugin, or they were started over ssh or with LD_PRELOAD replaced.", profile.UnseenMPI
	}
}

func silentSteps(p *profile.Profile) []profile.Gap {
	if !p.AsOf.IsZero() {
		return nil
	}
	var gaps []profile.Gap
	for _, silence := range p.Unreported() {
		gaps = append(gaps, profile.Gap{
			What: fmt.Sprintf("Step %s on %s", silence.ID, silence.Nodes), LostRanks: true,
			Why: fmt.Sprintf("%d of its %d nodes reported in time. A node or its collector may be down: tell your administrators if it happens again.",
				len(silence.Reported), silence.NodeCount),
		})
	}
	return gaps
}

func unprofiledSteps(p *profile.Profile) []profile.Gap {
	var gaps []profile.Gap
	for _, step := range p.Job.Steps {
		if step.Unflagged && !p.WasSwitchedOff() {
			// The two causes look alike from here. Where no other step had MPI, this one probably held the job's ranks.
			gaps = append(gaps, profile.Gap{
				What: "Step " + step.ID, LostRanks: len(p.Worlds) == 0, Unseen: profile.UnseenProgram,
				Why: "It was started without --profile-comm, as by srun --jobid from outside the job, " +
					"or the plugin failed on its nodes, which your administrators would find in slurmd's log.",
			})
		}
	}
	for _, step := range p.Steps {
		if chosen, _ := options.Parse(step.Options); chosen.Off {
			gaps = append(gaps, profile.Gap{What: "Step " + step.ID, Why: "Profiling was turned off for it.", Unseen: profile.UnseenProgram})
		} else if slices.ContainsFunc(step.Command, replacesPreload) && len(p.Worlds) > 0 && !sawMPIDuring(p, step) {
			gaps = append(gaps, profile.Gap{
				What: "Step " + step.ID, Unseen: profile.UnseenProgram,
				Why: "Its command replaces LD_PRELOAD, which takes the probe out. Add to the variable instead: LD_PRELOAD=$LD_PRELOAD:LIBRARY.",
			})
		}
	}
	return gaps
}

func replacesPreload(word string) bool {
	return strings.Contains(word, "LD_PRELOAD=") && !strings.Contains(word, "libcommprof.so") && !strings.Contains(word, "$")
}

func containers(p *profile.Profile) []profile.Gap {
	runtimes := []string{"shifter", "podman", "podman-hpc", "docker", "enroot", "ch-run", "sarus"}
	if len(p.Worlds) == 0 {
		runtimes = append(runtimes, "apptainer", "singularity") // a probe that works marks these itself
	}
	const what = "MPI calls inside the container"
	if slices.ContainsFunc(p.Gaps, func(gap profile.Gap) bool { return gap.What == what }) {
		return nil // the probe saw the runtime, and has said more
	}
	var gaps []profile.Gap
	for _, step := range p.Steps {
		for _, word := range step.Command {
			if runtime := filepath.Base(word); slices.Contains(runtimes, runtime) && !sawMPIDuring(p, step) {
				gaps = append(gaps, profile.Gap{
					What: what, Unseen: profile.UnseenProgram,
					Why: "The program ran under " + runtime + ", which hides the probe or its run directory unless both are mounted at the same paths as on the node.",
				})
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
	if end := len(*l) - 1; first > last {
		return
	} else if end >= 0 && (*l)[end][1] == first-1 {
		(*l)[end][1] = last
		return
	}
	*l = append(*l, [2]int{first, last})
}

// String gives "rank 3" or "ranks 0-3, 8".
func (l rankList) String() string {
	const longest = 8
	var ranges []string
	rest := 0
	for i, r := range l {
		switch {
		case i >= longest:
			rest += r[1] - r[0] + 1
		case r[0] == r[1]:
			ranges = append(ranges, fmt.Sprint(r[0]))
		default:
			ranges = append(ranges, fmt.Sprintf("%d-%d", r[0], r[1]))
		}
	}
	if len(l) == 1 && l[0][0] == l[0][1] {
		return "rank " + ranges[0]
	}
	if rest > 0 {
		return fmt.Sprintf("ranks %s and %d more", strings.Join(ranges, ", "), rest)
	}
	return "ranks " + strings.Join(ranges, ", ")
}

// NotMeasured names a blind spot and its reason.
type NotMeasured struct {
	What      string         `json:"what"`
	Why       string         `json:"why"`
	LostRanks bool           `json:"lost_ranks,omitempty"` // it makes the report incomplete
	Unseen    profile.Unseen `json:"unseen,omitempty"`
}

// HasUnseen reports whether anything that used MPI, or may have, ran out of sight.
func (r *Report) HasUnseen() bool {
	return slices.ContainsFunc(r.NotMeasured, func(gap NotMeasured) bool { return gap.Unseen != "" })
}

func (r *Report) noteGaps(p *profile.Profile) {
	for _, gap := range gapsOf(p) {
		r.Complete = r.Complete && !gap.LostRanks
		r.UnseenMPI = r.UnseenMPI || gap.Unseen == profile.UnseenMPI
		r.NotMeasured = append(r.NotMeasured, NotMeasured{gap.What, gap.Why, gap.LostRanks, gap.Unseen})
	}
}
