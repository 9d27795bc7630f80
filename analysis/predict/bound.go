package predict

import (
	"cmp"
	"math/bits"
	"strings"

	"commprof/analysis/machine"
	"commprof/profile"
)

// loads is what a profile says that any network would have to carry, in whatever order.
type loads struct {
	ranks []rankLoad
	// By level and end point: the point-to-point bytes that leave it.
	leaving [3]map[int]float64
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

func loadsOf(world *profile.World, placed layout) loads {
	l := loads{leaving: [3]map[int]float64{{}, {}, {}}, steps: float64(bits.Len(uint(world.Size - 1)))}
	for level := range l.leaving {
		if placed.uses(level) {
			l.outer = level
		}
	}
	isCollective := map[string]bool{}
	for _, cell := range world.Cells {
		isCollective[cell.Call] = cell.Family == profile.FamilyCollective
		if cell.Comm.Size == world.Size && isMeeting(cell) {
			l.meetings += float64(cell.Count) / float64(len(world.Ranks))
		}
	}
	for _, rank := range world.Ranks {
		load := rankLoad{useful: max(0, rank.Run-rank.MPI).Seconds()}
		for _, peer := range rank.Peers {
			if peer.To < 0 || peer.To >= world.Size || peer.To == rank.Rank {
				continue
			}
			level, end := placed.between(rank.Rank, peer.To)
			load.messages[level] += float64(peer.Messages)
			load.bytes[level] += float64(peer.Bytes)
			l.leaving[level][end] += float64(peer.Bytes)
		}
		for _, total := range rank.Calls {
			if isCollective[total.Call] {
				load.collectives, load.collectiveBytes = load.collectives+float64(total.Count), load.collectiveBytes+float64(total.Bytes)
			}
		}
		l.ranks = append(l.ranks, load)
	}
	return l
}

func isMeeting(cell profile.Cell) bool {
	name := strings.TrimPrefix(cell.Call, "MPI_")
	return name == "Barrier" || cell.Bytes > 0 && (name == "Allreduce" || name == "Allgather" || name == "Alltoall")
}

// between gives the level at which two ranks meet, and the sender's end point there.
func (l layout) between(from, to int) (level, end int) {
	switch {
	case l.nodes[from] == l.nodes[to]:
		return 0, from
	case l.clusters[from] == l.clusters[to]:
		return 1, l.nodes[from]
	}
	return 2, l.clusters[from]
}

// bound is the longest of what cannot overlap with itself: a rank's compute, a link's bytes, and the chain of meetings.
// The rough time adds each rank's own messages to its compute, and leaves out its waiting for others.
func (l loads) bound(model *machine.Model) (least, rough float64) {
	var latency, perByte, perLinkByte [3]float64
	for i, level := range model.Levels() {
		if level.Ranges == nil {
			continue
		}
		latency[i], perByte[i] = level.OneWay(0).Seconds(), bandwidthOf(level).Nanoseconds(1)/1e9
		perLinkByte[i] = level.LinkBandwidth.Nanoseconds(1) / 1e9
		if level.LinkBandwidth == 0 {
			perLinkByte[i] = perByte[i]
			for _, r := range level.Ranges {
				perLinkByte[i] = min(perLinkByte[i], r.Bandwidth.Nanoseconds(1)/1e9)
			}
		}
		for _, bytes := range l.leaving[i] {
			if level.Links > 0 {
				least = max(least, (bytes/float64(level.Links)-float64(level.Burst))*perLinkByte[i])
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
