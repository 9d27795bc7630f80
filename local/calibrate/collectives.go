package calibrate

import (
	"math"
	"slices"

	"commprof/analysis/machine"
	"commprof/profile/trace"
)

// tier is a level as the ranks of the calibration spanned it.
type tier struct {
	*machine.Level
	ends, together int // its end points, and the ranks at each
}

// tellsShapes is false where a tree and a chain take about as many steps.
func (t tier) tellsShapes() bool { return t.ends >= 4 }

// fitCollectives gives an operation other fans than the usual ones only where those clearly miss its times, and others do not.
func fitCollectives(samples Samples, tiers []tier, ranks int) {
	const clearMiss = 0.35 // as a logarithm
	for operation := range samples {
		miss := func(fans machine.Collective) (mean float64) {
			for _, bytes := range samples.sizes(operation) {
				measured := max(1, samples.time(operation, bytes)-samples.time("barrier", bytes)/2)
				mean += math.Abs(math.Log(max(1, cost(operation, fans, bytes, tiers, ranks))/measured)) / float64(len(samples[operation]))
			}
			return mean
		}
		usual := new(machine.Level).Collective(operation)
		best, least := usual, miss(usual)/2
		for _, fans := range variations(usual) {
			if miss(usual) > clearMiss && miss(fans) < min(least, clearMiss) {
				best, least = fans, miss(fans)
			}
		}
		for _, t := range tiers {
			if best != usual && t.tellsShapes() {
				t.adopt(operation, best)
			}
		}
	}
}

func (t tier) adopt(operation string, fans machine.Collective) {
	if t.Collectives == nil {
		t.Collectives = map[string]machine.Collective{}
	}
	for _, name := range []string{operation, operation + "v"} {
		if slices.Contains(trace.Operations(), name) {
			t.Collectives[name] = fans
		}
	}
}

func variations(usual machine.Collective) (list []machine.Collective) {
	for _, steps := range []machine.Steps{machine.Logarithmic, machine.Linear} {
		if usual.In.Steps == machine.NoSteps {
			list = append(list, machine.Collective{Out: machine.Fan{Steps: steps, Size: usual.Out.Size}})
		} else {
			fan := machine.Fan{Steps: steps, Size: usual.In.Size}
			list = append(list, machine.Collective{In: fan}, machine.Collective{In: fan, Out: fan})
		}
	}
	return list
}

// cost is in nanoseconds, for so many bytes from or to each rank.
func cost(operation string, fans machine.Collective, bytes float64, tiers []tier, ranks int) (total float64) {
	if traits := trace.TraitsOf(operation); traits.Barrier {
		bytes = 0
	} else if !traits.Reduces && operation != "bcast" { // each rank has a part of its own
		bytes *= float64(ranks)
	}
	for _, t := range tiers {
		used := t.Collective(operation)
		if t.tellsShapes() {
			used = fans
		}
		for _, fan := range []machine.Fan{used.In, used.Out} {
			total += float64(fan.Steps.Count(t.ends, t.Buses)) * float64(
				t.OneWay(uint64(fan.Bytes(bytes, bytes, t.ends, ranks, t.together))))
		}
	}
	return total
}
