package ledger

import "commprof/profile"

// Kind is a way in which a rank's time goes by without computing.
type Kind int

// The kinds.
const (
	PeerWait Kind = iota
	GroupWait
	Polling
	FinishedEarly // waiting in MPI_Finalize for the slowest rank, or dead
	Transfer
	FileIO
)

// Entry is the time of one kind in one cell, summed over ranks.
type Entry struct {
	*profile.Cell
	Kind    Kind
	Seconds float64
	Bytes   float64 // that its calls moved; for a wait, its share of the non-blocking calls'
}

// Unclaimed lists all the time that the ranks did not compute, for findings to claim from. The list is the caller's own.
func (r *Run) Unclaimed() []Entry {
	var started, waited, sends, collectives float64
	for _, cell := range r.Cells {
		if cell.Family == profile.FamilyWait {
			waited += cell.Time.Seconds()
		} else if profile.TraitsOf(cell.Call).Nonblocking || cell.Family == profile.FamilyRequest {
			started += float64(cell.Bytes)
			if cell.Family == profile.FamilyCollective {
				collectives += float64(cell.Count)
			} else {
				sends += float64(cell.Count)
			}
		}
	}
	entries, overlap := make([]Entry, 0, 2*len(r.Cells)+1), r.overlap(r.Cells)
	for _, cell := range r.Cells {
		e := Entry{Cell: cell.Cell, Kind: PeerWait, Seconds: cell.Time.Seconds() * overlap, Bytes: float64(cell.Bytes)}
		switch cell.Family {
		case profile.FamilyLifecycle:
			continue
		case profile.FamilyPoll:
			e.Kind = Polling
		case profile.FamilyIO:
			e.Kind = FileIO
		case profile.FamilyCollective, profile.FamilyCommunicator, profile.FamilyOneSided:
			e.Kind = GroupWait
		case profile.FamilyReceive:
			least, _ := cell.SizeClass.Range()
			e.Bytes = float64(least) * float64(cell.Count)
		case profile.FamilyWait:
			if e.Bytes = started * cell.Time.Seconds() / max(waited, 1e-9); collectives > sends {
				e.Kind = GroupWait
			}
		}
		if e.Kind != Polling && e.Kind != FileIO {
			wait := min(e.Seconds, cell.certainWait(e.Bytes)*overlap)
			entries = append(entries, Entry{e.Cell, Transfer, e.Seconds - wait, e.Bytes})
			e.Seconds = wait
		}
		entries = append(entries, e)
	}
	return append(entries, Entry{Cell: &profile.Cell{}, Kind: FinishedEarly, Seconds: r.endedEarly()})
}

// certainWait takes off an estimate what may be the spread of the transfer itself, as advice must not call a transfer a wait.
func (c Cell) certainWait(bytes float64) float64 {
	const blindBytesPerSecond = 1e9 // how slow a transfer of unknown size may have been, for all that its fastest call shows
	switch moving := bytes / blindBytesPerSecond; {
	case c.traced:
		return *c.Wait
	case c.Rough:
		return max(0, min(c.estimate, c.Time.Seconds()-moving))
	default:
		return max(0, c.estimate-min(c.Time.Seconds()-c.estimate, moving))
	}
}
