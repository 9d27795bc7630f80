package segment

import (
	"fmt"

	"commprof/profile"
)

// gap notes something missing that lies beside the MPI calls.
func (d *decoding) gap(what, why string) {
	d.gaps = append(d.gaps, profile.Gap{What: what, Why: why, BesideMPI: true})
}

// readLimits says what the probe missed, and which of its tables filled up.
func (d *decoding) readLimits() {
	header := &d.Header
	note := func(happened bool, what, why string) {
		if happened {
			d.gaps = append(d.gaps, profile.Gap{What: what + " in " + d.world.Program, Why: why})
		}
	}
	if header.Limits&LimitUnseen != 0 {
		d.gaps = append(d.gaps, profile.UnseenCalls("Some MPI calls of "+d.world.Program,
			"They went past the probe, so their time counts as outside MPI. The process had a second MPI library, "+
				"a Fortran layer that does not call MPI's C functions, or a library that the system does not let the probe change."))
	}
	note(d.threadsMatter, "How threads' MPI calls overlap",
		"Several threads were in MPI at once. Of calls that overlap, only one counts toward a rank's time in MPI, so its share is a lower bound.")
	const exact = " Each call's totals are still exact."
	note(header.ThreadsUsed > MaxThreads, "Some threads' call sites and sizes",
		fmt.Sprintf("More than %d threads of one rank called MPI, so the later ones' detail is folded into \"other\".", MaxThreads)+exact)
	note(header.ThreadsUsed <= MaxThreads && d.OtherCells != [MaxCalls]Cell{}, "Some call sites and sizes",
		"A rank filled its table of them, so the rest are folded into \"other\"."+exact)
	note(d.OtherPeers.Messages > 0, "Some messages' destinations",
		"A rank filled its table of peers, so the matrix lacks the rest."+exact)
	note(header.Limits&LimitComms != 0, "Some collectives' communicators",
		fmt.Sprintf("A rank used more than %d, so the rest are folded into \"other\".", MaxComms)+exact)
	note(header.Limits&LimitModules != 0, "Some call sites' names",
		fmt.Sprintf("A rank reached MPI through more than %d libraries.", MaxModules)+exact)
	note(header.Limits&LimitStacks != 0, "Some call stacks", "A rank filled its table of sampled stacks."+exact)
	note(header.Limits&LimitRequests != 0, "Some persistent requests' bytes",
		"A rank held more persistent requests than the probe can follow, so the bytes of MPI_Start and MPI_Startall, and the matrix, are lower bounds.")
	note(header.Limits&LimitRegions != 0, "Some regions",
		fmt.Sprintf("A rank had more than %d, so the later ones count as the regions around them.", MaxRegions-1))
	note(header.Limits&LimitRegionThreads != 0, "Some threads' regions", fmt.Sprintf("Only a rank's first %d threads can mark them.", MaxThreads/2))
	note(header.Limits&LimitNotes != 0, "Some MPI settings", "There were more than the probe has room for.")
}
