package export

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"commprof/analysis/replay"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/profile/trace"
)

// Timeline is a world that is ready to be written for Perfetto.
type Timeline struct {
	Notes []string // what the reader should know; they go in the file too

	world  *profile.World
	view   View
	ranks  []*profile.Rank
	starts map[int]time.Duration // of each rank: MPI_Init's return
}

// TimelineOf reads the traces once, to line the ranks up. So a damaged one is found before anything is written.
func TimelineOf(ctx context.Context, world *profile.World, view View) (*Timeline, error) {
	t := &Timeline{world: world, view: view, starts: map[int]time.Duration{}}
	starts, _ := replay.Starts(ctx, world) // without every rank's trace there are none, and each rank starts at 0
	var longest time.Duration
	for i, rank := range world.Ranks {
		if i < len(starts) {
			t.starts[rank.Rank] = starts[i]
		}
		if view.Shows == nil || view.Shows(rank.Rank) {
			t.ranks, longest = append(t.ranks, &world.Ranks[i]), max(longest, t.starts[rank.Rank]+rank.Run+rank.Paused)
		}
	}
	if len(t.ranks) == 0 {
		return nil, fmt.Errorf("none of those ranks was measured; the world's are 0-%d", world.Size-1)
	}
	if view.From > longest {
		return nil, fmt.Errorf("the run had ended by then: it took %s", words.Time(longest.Seconds()))
	}
	lanes, err := t.lanes()
	if err == nil {
		err = walkOver(lanes, &eventWriter{View: View{From: math.MaxInt64, Until: view.Until}}) // draws nothing, and finds the delays
	}
	for _, l := range lanes {
		t.starts[int(l.rank)] += l.delay
	}
	t.addNotes()
	return t, err
}

func isTraced(rank *profile.Rank) bool { return rank.Trace != nil && rank.Trace.Data != nil }

func endsEarly(rank *profile.Rank) bool {
	return rank.Trace.End != profile.TraceWhole && rank.Trace.End != profile.TraceKilled
}

func (t *Timeline) lanes() (lanes []*lane, err error) {
	open := trace.Opener(t.world)
	for _, rank := range t.ranks {
		if isTraced(rank) {
			source, err := open(rank)
			if err != nil {
				return nil, err
			}
			lanes = append(lanes, &lane{rank: int32(rank.Rank), source: source, clock: t.starts[rank.Rank]})
		}
	}
	return lanes, nil
}

func (t *Timeline) addNotes() {
	const manyEvents = 2_000_000 // about a gigabyte
	var untraced, short int
	var events uint64
	for _, rank := range t.ranks {
		if !isTraced(rank) {
			untraced++
		} else if events += rank.Trace.Events; endsEarly(rank) {
			short++
		}
	}
	note := func(wanted bool, format string, arguments ...any) {
		if wanted {
			t.Notes = append(t.Notes, fmt.Sprintf(format, arguments...))
		}
	}
	const coarse = "the profile's coarse timeline, the share of time in MPI, with no calls or messages"
	wasTraced := slices.ContainsFunc(t.ranks, func(rank *profile.Rank) bool { return rank.Trace != nil })
	note(untraced == len(t.ranks) && wasTraced, "The trace is not kept with this profile, so this is %s.", coarse)
	note(untraced == len(t.ranks) && !wasTraced,
		"There is no trace, so this is %s. For those, run with --profile-comm=trace, or commprof run --with trace.", coarse)
	note(untraced > 0 && untraced < len(t.ranks), "Without a trace: %s. They have %s.", words.Counted(untraced, "rank"), coarse)
	note(short > 0, "The trace of %s ends early, and the report says why. After that there is only %s.",
		words.Counted(short, "rank"), coarse)
	note(untraced == len(t.ranks) && !slices.ContainsFunc(t.ranks, func(rank *profile.Rank) bool { return len(rank.Timeline.InMPI) > 0 }),
		"The run has no coarse timeline either, so each rank has only its totals.")
	note(len(t.world.Ranks) < t.world.Size, "Not measured: %d of the %d ranks.", t.world.Size-len(t.world.Ranks), t.world.Size)
	note(events > manyEvents && t.view.From == 0 && t.view.Until == 0,
		"The trace has %s events, which may be more than a browser can open. --ranks, --from and --until choose a part.",
		words.Grouped(events))
}

// Perfetto streams the timeline as Chrome's trace-event JSON. Each rank is a process.
func (t *Timeline) Perfetto(out io.Writer) error {
	lanes, err := t.lanes()
	if err != nil {
		return err
	}
	events := newEventWriter(out, t.view, t.Notes)
	for _, rank := range t.ranks {
		events.name(rank, t.world.Program)
	}
	if err := walkOver(lanes, events); err != nil {
		return err
	}
	traced := map[int]*lane{}
	for _, l := range lanes {
		traced[int(l.rank)] = l
	}
	for _, rank := range t.ranks {
		t.addTheRest(events, rank, traced[rank.Rank])
	}
	return events.close()
}

// addTheRest draws what only the profile knows.
func (t *Timeline) addTheRest(events *eventWriter, rank *profile.Rank, l *lane) {
	start := t.starts[rank.Rank]
	end := start + rank.Run + rank.Paused
	switch {
	case l == nil:
		events.slice(rank.Rank, start, end, fmt.Sprintf(`"name":"Not traced: %s in MPI","cat":"profile"`,
			words.Percent(stats.ShareOf(rank.MPI.Seconds(), rank.Run.Seconds()))))
	case events.full(l.clock):
		return
	case endsEarly(rank):
		events.slice(rank.Rank, l.start(), end+l.delay, `"name":"Not traced: the trace ends early","cat":"profile"`)
	default:
		if from := max(l.start(), end+l.delay-rank.LastCallTime); rank.LastCall != "" && !rank.Finished {
			events.slice(rank.Rank, from, max(from+inset, end+l.delay),
				`"name":`+quoted(rank.LastCall+" (never returned)")+`,"cat":"profile"`)
		}
		return
	}
	for i, share := range rank.Timeline.InMPI {
		if at := start + time.Duration(i)*rank.Timeline.Step; share <= profile.FullShare && events.shows(at, at+rank.Timeline.Step) {
			events.share(rank.Rank, at, 100*float64(share)/profile.FullShare)
		}
	}
}
