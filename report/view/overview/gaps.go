package overview

import (
	"commprof/analysis/centre"
	"commprof/internal/words"
	"commprof/report/document"
)

// NoteGaps adds to a summary what its figures show was not measured.
func NoteGaps(s *centre.Summary) {
	total := s.Total
	if without := total.Jobs - total.MPIJobs; without > 0 {
		s.Lacks("MPI in "+words.Counted(without, "job"), "No rank was seen. Such jobs count in core time, and not in the ranks' figures.")
	}
	if sampled := total.Sampled; sampled != nil && *sampled < 1 {
		s.Lacks("Waiting threads, sleep, waiting for a CPU and I/O outside MPI, in "+words.Percent(1-*sampled)+" of the core time",
			"Those jobs were not sampled. Their ranks' time outside MPI counts as computing, and their other programs' time as not seen.")
	}
	if total.IncompleteJobs > 0 {
		s.Lacks("The whole of "+words.Counted(total.IncompleteJobs, "job"),
			"A rank was killed or is missing, or some use of MPI was not seen. "+
				"Such runs are left out of load balance and parallel efficiency.")
	}
	if s.Health != nil && s.Health.NodesSeen > 0 && !s.Health.FabricSeen {
		s.Lacks("Fabric errors", "No job ran on a node with a fast network, such as InfiniBand.")
	}
	if total.MPIJobs > 0 && total.IPC == nil {
		s.Lacks("Instructions per cycle", "No job counted the processor's instructions and cycles.")
	}
	if total.MPIJobs > 0 && total.FlopRate == nil {
		s.Lacks("Floating-point operations", "No job counted them.")
	}
}

func (b builder) gapSection() document.Section {
	var notes document.Notes
	for _, gap := range b.NotMeasured {
		notes = append(notes, document.Fact{Label: document.Sentence(gap.What), Value: document.Sentence(gap.Why)})
	}
	if notes == nil {
		return document.Section{}
	}
	return document.Section{Heading: "Not measured", Blocks: []document.Block{notes}}
}
