package ledger

import (
	"commprof/internal/stats"
	"commprof/profile"
)

// traceCoversRun is false for the start of a run. It is false too for a paused one, as a trace runs on through a pause.
func (r *Run) traceCoversRun() bool {
	replay := r.world.Replay
	return replay != nil && replay.Failure == "" && replay.Measured > 0 && !replay.Prefix && r.Paused == 0
}

// TracedWait sums a replay's waiting over sites and ranks.
func TracedWait(replay *profile.Replay) (seconds float64) {
	for _, wait := range replay.Waits {
		seconds += wait.Time.Seconds()
	}
	return seconds
}

// bookTrace replaces the cells' estimates. A replay lists its largest waits by call and site, and sums the rest.
func bookTrace(cells []Cell, replay *profile.Replay) {
	type origin struct {
		call string
		site profile.Site
	}
	waits, unmodelled := map[origin]float64{}, map[string]bool{}
	for _, wait := range replay.Waits {
		waits[origin{wait.Call, wait.Site}] += wait.Time.Seconds()
	}
	for _, call := range replay.Unmodelled {
		unmodelled[call.Call] = true
	}
	listed := map[origin][]*Cell{}
	var unlisted []*Cell
	for i := range cells {
		cell, from := &cells[i], origin{cells[i].Call, cells[i].Site}
		switch _, isListed := waits[from]; {
		case isListed:
			listed[from] = append(listed[from], cell)
		case unmodelled[cell.Call]:
			cell.Wait, cell.unmodelled = nil, true
		case cell.Wait != nil:
			unlisted = append(unlisted, cell)
		}
	}
	var rest float64
	for _, wait := range replay.Waits {
		if listed[origin{wait.Call, wait.Site}] == nil {
			rest += wait.Time.Seconds()
		}
	}
	for from, sharers := range listed {
		shareWait(sharers, waits[from])
	}
	shareWait(unlisted, rest)
}

// shareWait divides traced waiting among cells that the trace does not tell apart: by their estimates as far as those go, and
// then by the rest of their time.
func shareWait(cells []*Cell, seconds float64) {
	var estimated, rest float64
	for _, cell := range cells {
		estimated, rest = estimated+cell.estimate, rest+cell.Time.Seconds()-cell.estimate
	}
	for _, cell := range cells {
		wait := cell.estimate*stats.ShareOf(seconds, estimated) +
			max(0, seconds-estimated)*stats.ShareOf(cell.Time.Seconds()-cell.estimate, rest)
		cell.Wait, cell.Rough, cell.traced = &wait, false, true
	}
}
