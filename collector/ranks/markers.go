package ranks

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"commprof/probe/segment"
	"commprof/profile"
)

// mostNamedPrograms bounds the gaps that a job can make with empty files.
const mostNamedPrograms = 32

// marker says what a file other than a segment tells, and whether it is finished with.
func (r *Source) marker(name string, final bool) (gap profile.Gap, done bool) {
	switch filepath.Ext(name) {
	case segment.SuffixStarting:
		return profile.Gap{
			What: "Processes that never got through MPI_Init", LostRanks: true,
			Why: "They failed or were killed while MPI was starting. The job's own output may say why.",
		}, final
	case segment.SuffixUnknownABI:
		return profile.UnseenCalls("A program with an unknown MPI library",
			"It ran untouched. commprof knows Open MPI, MPICH and its relatives (Intel MPI, MVAPICH, Cray MPICH), and the MPI-5 standard ABI."), true
	case segment.SuffixNoSpace:
		return profile.UnseenCalls("Ranks that had no room for their counters",
			"They ran untouched. The node's memory file system was full, or the file size limit (ulimit -f) is under 3 MiB."), true
	case segment.SuffixExcluded:
		return profile.Gap{
			What: "A program on the exclusion list", Unseen: profile.UnseenProgram,
			Why: "It ran untouched, as the probe.exclude setting asks, or policy.exclude_programs in a job without --profile-comm.",
		}, true
	case segment.SuffixStopped:
		return profile.SwitchedOff(), true
	case segment.SuffixContainer:
		return containerGap(name, final)
	case segment.SuffixStatic:
		return profile.StaticMPI(r.programOf(name)), true
	case segment.SuffixBypassed:
		return profile.UnseenCalls("Some or all MPI calls of "+r.programOf(name),
			"It used a shared MPI library out of the probe's sight: MPI was started before the probe was ready, "+
				"or the library's functions could not be redirected."), true
	case segment.SuffixUnprobed:
		return profile.UnseenCalls("Any MPI calls of "+r.programOf(name),
			"It had an MPI library loaded, and ran without the probe. Unless another entry gives the cause, it is a 32-bit program, "+
				"or a script replaced or cleared LD_PRELOAD instead of adding to it (LD_PRELOAD=$LD_PRELOAD:LIBRARY)."), true
	case segment.SuffixOwnRun:
		return profile.Gap{
			What: "A command under its own commprof run", Unseen: profile.UnseenProgram,
			Why: "That run counted its MPI calls for a report of its own, unless it had profiling turned off.",
		}, true
	default:
		return gap, true
	}
}

// programOf takes a program's name from its marker's. An older probe calls them all "marker".
func (r *Source) programOf(marker string) string {
	program := strings.ToValidUTF8(strings.TrimSuffix(marker, filepath.Ext(marker)), "?")
	if program == "" || program == "marker" || !r.named[program] && len(r.named) >= mostNamedPrograms {
		return "a program"
	}
	r.named[program] = true
	return program
}

// OverQuota is the gap of ranks for which the run directory had no room.
func OverQuota() profile.Gap {
	return profile.UnseenCalls("Ranks past the quota on a node",
		"They ran uncounted. The job or the node held more counters than collector.job_limit or collector.run_dir_limit allows, as it may while the collector is down.")
}

func unreadable(err error) profile.Gap {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return profile.UnseenCalls("Ranks whose counter file was unreadable", fmt.Sprintf("The file was refused: %v.", err))
}
