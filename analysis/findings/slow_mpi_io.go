package findings

import (
	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/profile"
)

// SlowMPIIO is the time in MPI's file calls, and the waiting for the rank with most of it.
const SlowMPIIO = "slow-mpi-io"

// FileCalls is the evidence of SlowMPIIO. The last three fields are of the finding's site.
type FileCalls struct {
	Longest        float64 // seconds on one rank
	Written        uint64
	BytesPerSecond float64
	SmallWrite     uint64 // the mean bytes, if they are few
	Aggregated     bool   // the library can join the ranks' pieces
	Metadata       bool   // it opens, closes or syncs
}

func slowMPIIO(r *run) *diagnosis {
	const smallWrite = 1 << 16
	lost := r.left.takeAll(ofKind(ledger.FileIO))
	site := r.siteOf(lost)
	if site == nil {
		return nil
	}
	traits := profile.TraitsOf(site.Call)
	e := FileCalls{Written: r.family(profile.FamilyIO).BytesSent, Aggregated: traits.Aggregated, Metadata: traits.FileMetadata}
	for _, total := range r.totalsOf(func(call summary.Call) bool { return call.Family == profile.FamilyIO }) {
		e.Longest = max(e.Longest, total.Time.Seconds())
	}
	if e.Longest > 0 {
		e.BytesPerSecond = float64(e.Written) / e.Longest
	}
	if mean := site.BytesSent / max(1, site.Count); site.BytesSent > 0 && mean < smallWrite {
		e.SmallWrite = max(1, mean)
	}
	d := r.diagnose(lost, e)
	d.lost += r.left.take(e.Longest*float64(r.Ranks)-lost.seconds, waiting()).seconds
	return d
}
