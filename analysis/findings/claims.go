package findings

import (
	"maps"
	"math"
	"slices"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/profile"
)

// entry is the time of one kind in one cell that no rule has explained yet.
type entry = ledger.Entry

// unclaimed is what is left of a run's account.
type unclaimed []entry

// A filter says how much of an entry a rule may have.
type filter func(entry) float64

func ofKind(kinds ...ledger.Kind) filter {
	return func(e entry) float64 {
		if slices.Contains(kinds, e.Kind) {
			return e.Seconds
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

func waiting() filter {
	return ofKind(ledger.PeerWait, ledger.GroupWait, ledger.Polling, ledger.FinishedEarly)
}

func isCollective(e entry) bool { return e.Family == profile.FamilyCollective }

func (l unclaimed) sum(f filter) (seconds float64) {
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
	maps.Copy(sum.sites, l.sites)
	for site, seconds := range other.sites {
		sum.sites[site] += seconds
	}
	return sum
}

// take draws on the entries in proportion to what the filter allows.
func (l unclaimed) take(wanted float64, f filter) loss {
	held := l.sum(f)
	taken := loss{max(0, min(wanted, held)), map[siteKey]float64{}}
	for i, e := range l {
		if allowed := f(e); allowed > 0 && taken.seconds > 0 {
			part := allowed * taken.seconds / held
			l[i].Seconds = max(0, e.Seconds-part)
			taken.sites[siteKey{e.Call, summary.PlaceOf(e.Site)}] += part
		}
	}
	return taken
}

func (l unclaimed) takeAll(f filter) loss { return l.take(math.Inf(1), f) }

func (l unclaimed) takeShare(share float64, f filter) loss { return l.take(share*l.sum(f), f) }

// takeWaits draws on waiting first, and then on transfers, since the line between them is an estimate.
func (l unclaimed) takeWaits(wanted float64) loss {
	taken := l.take(wanted, waiting())
	return taken.plus(l.take(wanted-taken.seconds, ofKind(ledger.Transfer)))
}
