package ranks

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"commprof/internal/stats"
	"commprof/probe/segment"
	"commprof/profile"
)

// Bounds on the cost and the size of a node's pulses.
const (
	countedRanks = 16
	pulsePoints  = 128
	mostPlaces   = 512
)

// Began returns when the oldest living rank left MPI_Init, if there is one.
func (r *Source) Began() (began time.Time, running bool) {
	for _, file := range r.open {
		if !file.died && (!running || file.began.Before(began)) {
			began, running = file.began, true
		}
	}
	return began, running
}

// Pulses says what the ranks of each world are doing now. A script's line, which is known by process, says more of a call than its site.
func (r *Source) Pulses(now time.Time, scripts map[int]profile.Place) []profile.Pulse {
	if r.viewer == nil {
		r.viewer = new(segment.Viewer)
	}
	files := slices.SortedFunc(maps.Values(r.open), func(a, b *rankFile) int {
		// Ranks differ by their place on the node, so each turn takes them from all over it.
		const scatter = 0x9e3779b1
		return cmp.Or(a.counted.Compare(b.counted), cmp.Compare(uint32(a.Header.Rank)*scatter, uint32(b.Header.Rank)*scatter))
	})
	drafts, turns, places := map[worldName]*draft{}, countedRanks, 0
	for _, file := range files {
		header := &file.Header
		if header.Rank < 0 || header.Rank >= header.Size || header.Size > profile.MaxWorldSize {
			continue
		}
		name := file.world()
		if header.Size == 1 {
			name.key = file.name // lone ranks may share a key, or have none
		}
		d := drafts[name]
		if d == nil {
			d = newDraft(header)
			drafts[name] = d
		}
		if turns > 0 {
			if turns, file.counted = turns-1, now; file.Count(r.viewer, file.clock(now), d.calls) {
				d.Counted++
			}
		}
		if look, ok := file.Look(r.viewer, file.clock(now)); ok {
			if line, found := scripts[file.Process()]; found && line.Call == look.Place.Call {
				look.Place = line
			}
			if places >= mostPlaces {
				look.Place.Site = profile.Site{}
			}
			places -= len(d.Places)
			d.add(file, look, now)
			places += len(d.Places)
		}
	}
	var pulses []profile.Pulse
	for _, d := range drafts {
		if len(d.Ranks) > 0 {
			pulses = append(pulses, d.finish())
		}
	}
	return pulses
}

// clock stands still for a rank that has died.
func (f *rankFile) clock(now time.Time) time.Time {
	if f.died {
		return f.lastAlive
	}
	return now
}

// draft is a pulse in the making.
type draft struct {
	profile.Pulse
	calls     map[string]profile.CallTotal
	timelines []profile.RankTimeline
}

func newDraft(header *segment.Header) *draft {
	return &draft{
		Pulse: profile.Pulse{
			Key: header.WorldKey(), Size: int(header.Size), Program: header.ProgramName(), Start: time.Unix(0, header.StartWall).UTC(),
		},
		calls: map[string]profile.CallTotal{},
	}
}

func (d *draft) add(file *rankFile, look segment.Look, now time.Time) {
	rank := profile.RankPulse{
		Rank: int(file.Header.Rank), Activity: look.Activity, For: look.For.Milliseconds(),
		Run: look.Elapsed.Milliseconds(), MPI: look.InMPI.Milliseconds(), Lately: file.lately(look.Progress),
	}
	if file.died {
		if rank.Activity = profile.Died; look.Finalized {
			rank.Activity = profile.Finished
		}
		rank.For = min(now.Sub(file.lastAlive), now.Sub(file.began)).Milliseconds()
	} else if look.Place.Call != "" {
		if rank.Place = slices.Index(d.Places, look.Place) + 1; rank.Place == 0 {
			d.Places = append(d.Places, look.Place)
			rank.Place = len(d.Places)
		}
	}
	d.Ranks = append(d.Ranks, rank)
	// A longer step comes only from a forged start, and would make the whole pulse unreadable.
	if file.inMPI.Step() < 7*24*time.Hour {
		d.timelines = append(d.timelines, file.inMPI.Shares())
	}
}

// lately is the percentage in MPI since the pulse before, or the one before that if they came close together.
func (f *rankFile) lately(now segment.Progress) uint8 {
	const shortest = 2 * time.Second
	if now.Elapsed-f.marks[1].Elapsed >= shortest {
		f.marks = [2]segment.Progress{f.marks[1], now}
	}
	return uint8(100*stats.ShareOf((now.InMPI-f.marks[0].InMPI).Seconds(), (now.Elapsed-f.marks[0].Elapsed).Seconds()) + 0.5)
}

func (d *draft) finish() profile.Pulse {
	slices.SortFunc(d.Ranks, func(a, b profile.RankPulse) int { return cmp.Compare(a.Rank, b.Rank) })
	d.Calls, d.Timeline = slices.Collect(maps.Values(d.calls)), profile.MeanTimeline(d.timelines, pulsePoints)
	return d.Pulse
}
