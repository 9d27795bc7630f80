package predict

import (
	"cmp"
	"math"
	"math/bits"

	"commprof/analysis/ledger"
	"commprof/analysis/machine"
	"commprof/profile"
)

// loads is what a profile says that any network would have to carry, in whatever order.
type loads struct {
	ranks []rankLoad
	// By level and end point: the point-to-point bytes that leave it.
	leaving [3]map[int32]float64
	// Collectives of the whole world in which every rank hears from every other, and the outermost level that they cross.
	meetings float64
	outer    int
	steps    float64 // of a tree over all ranks
}

type rankLoad struct {
	useful                       float64 // seconds
	messages, bytes              [3]float64
	collectives, collectiveBytes float64
}

func loadsOf(world *profile.World, placed *machine.Layout) loads {
	l := loads{leaving: [3]map[int32]float64{{}, {}, {}}, steps: float64(bits.Len(uint(world.Size - 1)))}
	for level := range l.leaving {
		if placed.Uses(level) {
			l.outer = level
		}
	}
	for _, cell := range world.Cells {
		call := profile.TraitsOf(cell.Call)
		if cell.Comm.Size == world.Size && call.Meeting && call.Blocking() && (call.Barrier || cell.Bytes > 0) {
			l.meetings += float64(cell.Count) / float64(len(world.Ranks))
		}
	}
	for i, rank := range world.Ranks {
		spent := ledger.RankTimeOf(world.Ranks[i:i+1], nil)
		load := rankLoad{useful: max(0, math.Round(1e9*(spent.RankSeconds-spent.MPISeconds))/1e9)} // to the nanosecond
		for _, peer := range rank.Peers {
			if peer.To < 0 || peer.To >= world.Size || peer.To == rank.Rank {
				continue
			}
			level := placed.Between(int32(rank.Rank), int32(peer.To))
			load.messages[level] += float64(peer.Messages)
			load.bytes[level] += float64(peer.Bytes)
			l.leaving[level][placed.Ends[rank.Rank][level]] += float64(peer.Bytes)
		}
		for _, total := range rank.Calls {
			if profile.TraitsOf(total.Call).Family == profile.FamilyCollective {
				load.collectives, load.collectiveBytes = load.collectives+float64(total.Count), load.collectiveBytes+float64(total.Bytes)
			}
		}
		l.ranks = append(l.ranks, load)
	}
	return l
}

// bound is the longest of what cannot overlap with itself: a rank's compute, a link's bytes, and the chain of meetings.
// The rough time adds each rank's own messages to its compute, and leaves out its waiting for others.
func (l loads) bound(model *machine.Model) (least, rough float64) {
	var latency, perByte [3]float64
	for i, level := range model.Levels() {
		if level.Ranges == nil {
			continue
		}
		latency[i], perByte[i] = level.OneWay(0).Seconds(), bandwidthOf(level).Nanoseconds(1)/1e9
		perLinkByte := level.LinkBandwidth.Nanoseconds(1) / 1e9
		if level.LinkBandwidth == 0 {
			perLinkByte = perByte[i]
			for _, r := range level.Ranges {
				perLinkByte = min(perLinkByte, r.Bandwidth.Nanoseconds(1)/1e9)
			}
		}
		for _, bytes := range l.leaving[i] {
			if level.Links > 0 {
				least = max(least, (bytes/float64(level.Links)-float64(level.Burst))*perLinkByte)
			}
		}
	}
	if l.steps > 0 {
		least = max(least, l.meetings*latency[l.outer])
	}
	for _, rank := range l.ranks {
		own := rank.useful / cmp.Or(model.CPUSpeed, 1)
		least = max(least, own)
		for i := range latency {
			own += rank.messages[i]*latency[i] + rank.bytes[i]*perByte[i]
		}
		rough = max(rough, own+rank.collectives*l.steps*latency[l.outer]+min(1, l.steps)*rank.collectiveBytes*perByte[l.outer])
	}
	return least, max(least, rough)
}
