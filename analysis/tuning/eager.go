package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"commprof/internal/stats"

	"commprof/internal/words"
	"commprof/profile"
)

const (
	mostSizes        = 3
	leastSizeWeight  = 0.05 // of all that a limit could affect
	leastRendezvous  = 2048 // no smaller message gains from one
	alwaysEagerBelow = 256
)

// sized is a size class, and how much of the time in MPI goes to it.
type sized struct {
	least, greatest uint64
	weight          float64
}

// eagerKnob moves the limits past the sizes that dominate, in the direction that changes their protocol.
func (p planner) eagerKnob() Knob {
	knob, limits := Knob{Name: "eager limit"}, p.limitsInUse()
	var most uint64
	for _, limit := range limits {
		most = max(most, limit.Most)
	}
	sizes, calls := p.dominantSizes(most)
	if len(sizes) == 0 {
		return knob
	}
	knob.Share = greatestShare(p.world, func(rank profile.Rank) (seconds float64) {
		for _, total := range rank.Calls {
			if calls[total.Call] {
				seconds += total.Time.Seconds()
			}
		}
		return seconds
	})
	knob.Why = fmt.Sprintf("Messages of %s to %s weigh most", words.Bytes(sizes[0].least), words.Bytes(sizes[0].greatest+1))
	for _, direction := range []string{raised, lowered} {
		for i, size := range sizes {
			knob.Choices = append(knob.Choices, p.eagerChoices(limits, size, direction, i == 0)...)
		}
	}
	return knob
}

// eagerChoices moves all transports at once, since any of them may be the one that holds a run up. If asked, it also moves each alone.
func (p planner) eagerChoices(limits []eagerLimit, size sized, direction string, eachAlone bool) []Choice {
	name := "eager up to " + words.Bytes(size.greatest+1)
	if direction == lowered {
		name = "rendezvous from " + words.Bytes(size.least)
	}
	var alone []Choice
	all := Settings{}
	for _, limit := range limits {
		if settings := p.move(limit, size, direction); settings != nil {
			alone, all = append(alone, Choice{name + " in " + limit.Label, settings}), all.With(settings)
		}
	}
	if len(alone) <= 1 {
		return alone
	}
	if !eachAlone {
		alone = nil
	}
	return append([]Choice{{name, all}}, alone...)
}

// move returns what gives a size the other protocol, or nil if it has that one already or cannot have it.
func (p planner) move(limit eagerLimit, size sized, direction string) Settings {
	prefix, current := p.Prefix, p.controls[limit.Variable]
	if limit.Outside {
		prefix, current = "", p.world.Settings.Environment[limit.Variable]
	}
	now, err := strconv.ParseUint(current, 10, 64)
	isKnown := err == nil // else the library works it out, as for "auto" or -1
	value := size.greatest + 1 + limit.Header
	switch {
	case limit.Only != "" && limit.Only != direction:
		return nil
	case direction == raised && (size.greatest > limit.Most || isKnown && now >= value):
		return nil
	case direction == lowered && (size.least < leastRendezvous || isKnown && now <= size.least):
		return nil
	case direction == lowered:
		value = size.least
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

// dominantSizes returns the weightiest classes that a limit could affect, and the calls in which their time is spent.
// A collective's time goes to its own size. That of point-to-point calls is shared out by messages and by bytes, since a wait has no size.
func (p planner) dominantSizes(most uint64) (sizes []sized, calls map[string]bool) {
	weights, sends := map[profile.SizeClass]float64{}, []profile.Cell{}
	calls = map[string]bool{}
	var messages, bytes float64
	for _, cell := range p.world.Cells {
		_, greatest := cell.SizeClass.Range()
		switch {
		case greatest < alwaysEagerBelow || greatest > most:
		case cell.Family == profile.FamilyCollective:
			weights[cell.SizeClass] += movingSeconds(cell)
			calls[cell.Call] = true
		case cell.Family != profile.FamilyReceive && isPointToPoint(cell) && cell.Call != "MPI_Ssend" && cell.Call != "MPI_Issend":
			sends, messages, bytes = append(sends, cell), messages+float64(cell.Count), bytes+float64(cell.Bytes)
		}
	}
	var seconds, all float64
	for _, cell := range p.world.Cells {
		if isPointToPoint(cell) && len(sends) > 0 {
			seconds, calls[cell.Call] = seconds+cell.Time.Seconds(), true
		}
	}
	for _, cell := range sends {
		weights[cell.SizeClass] += seconds * (stats.ShareOf(float64(cell.Count), messages) + stats.ShareOf(float64(cell.Bytes), bytes)) / 2
	}
	for _, class := range slices.Sorted(maps.Keys(weights)) {
		least, greatest := class.Range()
		sizes, all = append(sizes, sized{least, greatest, weights[class]}), all+weights[class]
	}
	sizes = slices.DeleteFunc(sizes, func(size sized) bool { return size.weight <= leastSizeWeight*all })
	slices.SortStableFunc(sizes, func(a, b sized) int { return cmp.Compare(b.weight, a.weight) })
	return sizes[:min(len(sizes), mostSizes)], calls
}

func isPointToPoint(cell profile.Cell) bool {
	return slices.Contains([]string{
		profile.FamilySend, profile.FamilyReceive, profile.FamilyWait, profile.FamilyPoll, profile.FamilyRequest,
	}, cell.Family)
}
