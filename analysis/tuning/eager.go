package tuning

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"commprof/internal/stats"
	"commprof/profile"
)

const (
	mostSizes        = 3
	leastSizeWeight  = 0.05 // of all that a limit could affect
	leastRendezvous  = 2048 // no smaller message gains from one
	alwaysEagerBelow = 256
)

// eagerKnob moves the limits past the sizes that dominate, in the direction that changes their protocol.
func (p planner) eagerKnob() Knob {
	limits := p.limitsInUse()
	var most uint64
	for _, limit := range limits {
		most = max(most, limit.Most)
	}
	sizes, calls := p.dominantSizes(most)
	if len(sizes) == 0 {
		return Knob{}
	}
	knob := Knob{Sizes: sizes[0], Share: greatestShare(p.world, func(rank profile.Rank) float64 { return secondsIn(rank, calls...) })}
	for _, direction := range []string{raised, lowered} {
		for i, size := range sizes {
			knob.Choices = append(knob.Choices, p.eagerChoices(limits, size, direction, i == 0)...)
		}
	}
	return knob
}

// eagerChoices moves all transports at once, since any of them may be the one that holds a run up. If asked, it also moves each alone.
func (p planner) eagerChoices(limits []eagerLimit, size profile.SizeClass, direction string, eachAlone bool) []Choice {
	least, greatest := size.Range()
	all := Choice{Kind: EagerUpTo, Bytes: greatest + 1}
	if direction == lowered {
		all = Choice{Kind: RendezvousFrom, Bytes: least}
	}
	var alone []Choice
	for _, limit := range limits {
		if settings := p.move(limit, least, greatest, direction); settings != nil {
			alone = append(alone, Choice{Kind: all.Kind, Bytes: all.Bytes, Label: limit.Label, Settings: settings})
			all.Settings = all.Settings.With(settings)
		}
	}
	switch {
	case len(alone) <= 1:
		return alone
	case eachAlone:
		return append([]Choice{all}, alone...)
	default:
		return []Choice{all}
	}
}

// move returns what gives a size the other protocol, or nil if it has that one already or cannot have it.
func (p planner) move(limit eagerLimit, least, greatest uint64, direction string) Settings {
	prefix, current := p.Prefix, p.controls[limit.Variable]
	if limit.Outside {
		prefix, current = "", p.world.Settings.Environment[limit.Variable]
	}
	now, err := strconv.ParseUint(current, 10, 64)
	isKnown := err == nil // else the library works it out, as for "auto" or -1
	value := greatest + 1 + limit.Header
	switch {
	case limit.Only != "" && limit.Only != direction:
		return nil
	case direction == raised && (greatest > limit.Most || isKnown && now >= value):
		return nil
	case direction == lowered && (least < leastRendezvous || isKnown && now <= least):
		return nil
	case direction == lowered:
		value = least
	}
	settings := Settings{prefix + limit.Variable: strconv.FormatUint(value, 10)}
	for variable, times := range limit.Raise {
		if has, err := strconv.ParseUint(p.controls[variable], 10, 64); err == nil && direction == raised && has < times*value {
			settings[prefix+variable] = strconv.FormatUint(times*value, 10)
		}
	}
	if len(limit.AlsoCalled) == 2 {
		for _, name := range settings.Names() {
			if earlier := strings.Replace(name, limit.AlsoCalled[0], limit.AlsoCalled[1], 1); p.world.Settings.Environment[earlier] != "" {
				settings[earlier] = settings[name]
			}
		}
	}
	return settings
}

// limitsInUse returns those of the transports that carry this run's messages.
func (p planner) limitsInUse() (limits []eagerLimit) {
	within, across := p.paths()
	hasSharedMemory := false
	for _, limit := range p.Eager {
		_, isListed := p.controls[limit.Variable]
		isThere := (isListed || limit.Outside) && (limit.Component == "" || p.world.Settings.Has(limit.Component)) &&
			strings.HasPrefix(p.world.Settings.Device, limit.Device)
		switch {
		case !isThere, limit.Between == oneNode && (hasSharedMemory || !within), limit.Between == twoNodes && hasSharedMemory && !across:
		default:
			limits, hasSharedMemory = append(limits, limit), hasSharedMemory || limit.Between == oneNode
		}
	}
	return limits
}

// paths tells whether messages pass within a node, and between nodes.
func (p planner) paths() (within, across bool) {
	if slices.ContainsFunc(p.world.Cells, func(cell profile.Cell) bool {
		_, greatest := cell.SizeClass.Range()
		return cell.Family == profile.FamilyCollective && greatest >= alwaysEagerBelow
	}) {
		return p.layout()
	}
	for _, rank := range p.world.Ranks {
		for _, peer := range rank.Peers {
			if p.nodes[peer.To] != rank.Node {
				across = true
			} else if peer.To != rank.Rank {
				within = true
			}
		}
	}
	return within, across
}

// dominantSizes returns the weightiest classes that a limit could affect, and the calls in which their time is spent. A collective's
// time goes to its own size. That of point-to-point calls is shared out by messages and by bytes, since a wait has no size.
func (p planner) dominantSizes(most uint64) (sizes []profile.SizeClass, calls []string) {
	weights, named := map[profile.SizeClass]float64{}, map[string]bool{}
	var sends []profile.Cell
	var messages, bytes, seconds, all float64
	for _, cell := range p.world.Cells {
		switch _, greatest := cell.SizeClass.Range(); {
		case greatest < alwaysEagerBelow || greatest > most:
		case cell.Family == profile.FamilyCollective:
			weights[cell.SizeClass] += movingSeconds(cell)
			named[cell.Call], all = true, all+movingSeconds(cell)
		case cell.Family != profile.FamilyReceive && profile.IsPointToPoint(cell.Family) && !profile.TraitsOf(cell.Call).Synchronous:
			sends, messages, bytes = append(sends, cell), messages+float64(cell.Count), bytes+float64(cell.Bytes)
		}
	}
	for _, cell := range p.world.Cells {
		if profile.IsPointToPoint(cell.Family) && len(sends) > 0 {
			seconds, named[cell.Call] = seconds+cell.Time.Seconds(), true
		}
	}
	for _, cell := range sends {
		weight := seconds * (stats.ShareOf(float64(cell.Count), messages) + stats.ShareOf(float64(cell.Bytes), bytes)) / 2
		weights[cell.SizeClass], all = weights[cell.SizeClass]+weight, all+weight
	}
	maps.DeleteFunc(weights, func(_ profile.SizeClass, weight float64) bool { return weight <= leastSizeWeight*all })
	sizes = slices.SortedFunc(maps.Keys(weights), func(a, b profile.SizeClass) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b))
	})
	return sizes[:min(len(sizes), mostSizes)], slices.Collect(maps.Keys(named))
}
