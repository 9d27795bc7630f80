package profile

import "strings"

// Unseen says what a gap hides of the job's use of MPI. It is empty if the gap hides none.
type Unseen string

// The degrees of Unseen.
const (
	UnseenMPI     Unseen = "mpi"     // a process had MPI, and some or all of its calls went uncounted: the job gets no verdict
	UnseenProgram Unseen = "program" // something ran out of sight, and may have used MPI: the job is not called healthy
)

// UnseenCalls is the gap of processes that had MPI and were not wholly counted.
func UnseenCalls(what, why string) Gap {
	return Gap{What: what, Why: why, LostRanks: true, Unseen: UnseenMPI}
}

// StaticMPI is the gap of a program that has MPI linked in. The probe and the collector may both find it, and equal gaps merge.
func StaticMPI(program string) Gap {
	return UnseenCalls("The MPI calls of "+program,
		"MPI is linked into it statically, where no profiler can step in. Link it against the shared MPI library.")
}

// Classified fills in Unseen for a gap that was stored without it, as all are by older collectors.
func (g Gap) Classified() Gap {
	if g.Unseen != "" {
		return g
	}
	switch g.What {
	case "A program with an unknown MPI library", "Calls that another tool took", "Ranks that had no room for their counters",
		"Ranks past the quota on a node", "Ranks whose counter file was unreadable":
		return UnseenCalls(g.What, g.Why)
	case "A program on the exclusion list", "MPI calls inside the container", SwitchedOff().What:
		g.Unseen = UnseenProgram
	}
	if strings.HasPrefix(g.What, StaticMPI("").What) {
		return UnseenCalls(g.What, g.Why)
	}
	return g
}
