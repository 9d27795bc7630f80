package findings

import (
	"math"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/profile"
)

// kind is a way in which a rank's time goes by without computing.
type kind int

const (
	peerWait kind = iota
	groupWait
	polling
	finishedEarly // waiting in MPI_Finalize for the slowest rank, or dead
	transfer
	fileIO
)

// entry is the time of one kind in one cell, summed over ranks, that no rule has explained yet.
type entry struct {
	*profile.Cell
	kind    kind
	seconds float64
	bytes   float64 // that its calls moved; for a wait, its share of the non-blocking calls'
}

type ledger []entry

// A filter says how much of an entry a rule may have.
type filter func(entry) float64

func ofKind(kinds ...kind) filter {
	return func(e entry) float64 {
		if slices.Contains(kinds, e.kind) {
			return e.seconds
		}
		return 0
	}
}

func (f filter) where(holds func(entry) bool) filter {
	return func(e entry) float64 {
		if holds(e) {
			return f(e)
		}
		return 0
	}
}

func waiting() filter   { return ofKind(peerWait, groupWait, polling, finishedEarly) }
func exchanges() filter { return ofKind(peerWait, groupWait, transfer) }

func isCollective(e entry) bool { return e.Family == profile.FamilyCollective }

// blindBytesPerSecond is how slow a transfer of unknown size may have been, for all that its fastest call shows.
const blindBytesPerSecond = 1e9

func ledgerOf(r *run) (l ledger) {
	var started, waited, sends, collectives, all float64
	for _, cell := range r.measured.Cells {
		if cell.Family == profile.FamilyWait {
			waited += cell.Time.Seconds()
		} else if strings.HasPrefix(cell.Call, "MPI_I") || cell.Family == profile.FamilyRequest {
			started += float64(cell.Bytes)
			if cell.Family == profile.FamilyCollective {
				collectives += float64(cell.Count)
			} else if cell.Family != profile.FamilyLifecycle {
				sends += float64(cell.Count)
			}
		}
	}
	waits := summary.WaitModelOf(r.measured, r.Nodes)
	for i := range r.measured.Cells {
		cell := &r.measured.Cells[i]
		seconds, e := cell.Time.Seconds(), entry{Cell: cell, kind: peerWait, bytes: float64(cell.Bytes)}
		switch cell.Family {
		case profile.FamilyLifecycle:
			continue
		case profile.FamilyPoll:
			e.kind = polling
		case profile.FamilyIO:
			e.kind = fileIO
		case profile.FamilyCollective, profile.FamilyCommunicator, profile.FamilyOneSided:
			e.kind = groupWait
		case profile.FamilyReceive:
			least, _ := cell.SizeClass.Range()
			e.bytes = float64(least) * float64(cell.Count)
		case profile.FamilyWait:
			if e.bytes = started * seconds / max(waited, 1e-9); collectives > sends {
				e.kind = groupWait
			}
		}
		e.seconds, all = seconds, all+seconds
		if e.kind != polling && e.kind != fileIO {
			e.seconds = certainWait(waits, e)
			l = append(l, entry{cell, transfer, seconds - e.seconds, e.bytes})
		}
		l = append(l, e)
	}
	// Calls sum all threads, and a rank's time does not.
	for i := range l {
		l[i].seconds *= min(1, r.MPISeconds/max(all, 1e-9))
	}
	return append(l, entry{Cell: &profile.Cell{}, kind: finishedEarly, seconds: max(0, r.span()-r.RankSeconds)})
}

// certainWait takes off what may be the spread of the transfer itself, as advice must not call a transfer a wait.
func certainWait(waits summary.WaitModel, e entry) float64 {
	wait, rough := waits.Of(*e.Cell)
	if wait == nil {
		return 0
	}
	cost := e.Time.Seconds() - *wait
	if rough {
		return max(0, min(*wait, e.Time.Seconds()-e.bytes/blindBytesPerSecond))
	}
	return max(0, *wait-min(cost, e.bytes/blindBytesPerSecond))
}

func (l ledger) sum(f filter) (seconds float64) {
	for _, e := range l {
		seconds += f(e)
	}
	return seconds
}

// loss is what a rule took, by call site.
type loss struct {
	seconds float64
	sites   map[siteKey]float64
}

type siteKey struct {
	call  string
	place summary.Place
}

func (l loss) plus(other loss) loss {
	sum := loss{l.seconds + other.seconds, map[siteKey]float64{}}
	for _, sites := range []map[siteKey]float64{l.sites, other.sites} {
		for site, seconds := range sites {
			sum.sites[site] += seconds
		}
	}
	return sum
}

// take draws on the entries in proportion to what the filter allows.
func (l ledger) take(wanted float64, f filter) loss {
	held := l.sum(f)
	taken := loss{max(0, min(wanted, held)), map[siteKey]float64{}}
	for i, e := range l {
		if allowed := f(e); allowed > 0 && taken.seconds > 0 {
			part := allowed * taken.seconds / held
			l[i].seconds = max(0, e.seconds-part)
			taken.sites[siteKey{e.Call, summary.PlaceOf(e.Site)}] += part
		}
	}
	return taken
}

func (l ledger) takeAll(f filter) loss { return l.take(math.Inf(1), f) }

// takeWaits draws on waiting first, and then on transfers, since the line between them is an estimate.
func (l ledger) takeWaits(wanted float64) loss {
	taken := l.take(wanted, waiting())
	return taken.plus(l.take(wanted-taken.seconds, ofKind(transfer)))
}
