package tuning

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"commprof/profile"
)

// movingSeconds is the cell's time, but no more than a very slow network would need. The rest is waiting for
// late ranks, as in the one barrier at the end of a program that only computes, and no algorithm mends that.
func movingSeconds(cell profile.Cell) float64 {
	const latency, bandwidth = 10e-3, 100e6
	_, greatest := cell.SizeClass.Range()
	return min(cell.Time.Seconds(), float64(cell.Count)*(latency+float64(greatest)*float64(cell.Comm.Size)/bandwidth))
}

func (p planner) collectiveKnobs() (knobs []Knob) {
	for _, call := range slices.Sorted(maps.Keys(p.Collectives.Calls)) {
		name := "MPI_" + strings.ToUpper(call[:1]) + call[1:]
		var heaviest profile.Cell
		var moving float64
		for _, cell := range p.world.Cells {
			if cell.Call == name && cell.Comm.Size != 1 {
				moving += movingSeconds(cell)
				if movingSeconds(cell) > movingSeconds(heaviest) {
					heaviest = cell
				}
			}
		}
		moving /= float64(max(1, min(heaviest.Comm.Size, len(p.world.Ranks))))
		knobs = append(knobs, Knob{
			Call: name, Share: greatestShare(p.world, func(rank profile.Rank) float64 { return min(secondsIn(rank, name), moving) }),
			Sizes: heaviest.SizeClass, Ranks: heaviest.Comm.Size,
			Reorders: profile.TraitsOf(name).Reduces, Choices: p.algorithmChoices(call),
		})
	}
	return knobs
}

func (p planner) algorithmChoices(call string) []Choice {
	variable, known := forCall(p.Collectives.Variable, call), p.Collectives.Calls[call]
	current, isListed := p.controls[variable]
	if !isListed {
		return nil
	}
	choices, needed := p.rivalChoices(call)
	if forced := p.world.Settings.Forced[variable]; forced != "" {
		automatic := Settings{p.Prefix + variable: p.Collectives.Automatic}
		choices = append(choices, Choice{Kind: LeftToLibrary, Collective: call, Settings: automatic})
	}
	for _, with := range p.Collectives.With {
		name := forCall(with.Variable, call)
		if value, isListed := p.controls[name]; isListed && !slices.Contains(with.Unless, value) {
			needed[p.Prefix+name] = with.Value
		}
	}
	names := known.Algorithms
	if _, hasMore := p.controls[known.MoreIf]; hasMore {
		names = slices.Concat(names, known.More)
	}
	for _, name := range names {
		if isInUse := len(needed) == 0 && (name == current || name == p.world.Settings.Environment[p.Prefix+variable]); !isInUse {
			forcing := needed.With(Settings{p.Prefix + variable: name})
			choices = append(choices, Choice{Kind: Algorithm, Collective: call, Label: name, Settings: forcing})
		}
	}
	return choices
}

// rivalChoices switches the components that could take a call. It also returns what makes all of them leave it alone.
func (p planner) rivalChoices(call string) (choices []Choice, off Settings) {
	off = Settings{}
	own, _ := strconv.Atoi(p.controls[p.Collectives.Priority])
	_, apart := p.layout()
	for _, rival := range p.Collectives.Rivals {
		priority, err := strconv.Atoi(p.controls[rival.Variable])
		name := p.Prefix + rival.Variable
		switch {
		case err != nil, rival.Between == twoNodes && !apart, rival.Calls != nil && !slices.Contains(rival.Calls, call):
		case priority >= own:
			choices, off[name] = append(choices, Choice{Kind: WithoutComponent, Label: rival.Label, Settings: Settings{name: "0"}}), "0"
		case rival.WorthTrying > own:
			choices = append(choices,
				Choice{Kind: WithComponent, Label: rival.Label, Settings: Settings{name: strconv.Itoa(rival.WorthTrying)}})
		}
	}
	return choices, off
}
