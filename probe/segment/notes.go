package segment

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"commprof/probe/allow"
)

const allEvents = "Processor counters (PAPI)"

// readNotes turns what the probe noted into settings and reasons.
func (d *decoding) readNotes() {
	settings := &d.world.Settings
	settings.Device = text(d.Header.Device[:])
	tables := map[string]*map[string]string{
		allow.Eager: &settings.EagerLimits, allow.Forced: &settings.Forced, allow.Control: &settings.Control, allow.Environment: &settings.Environment,
	}
	var whys []string
	eventsByWhy := map[string][]string{}
	fields := strings.Split(strings.ToValidUTF8(string(d.Notes[:min(int(d.Header.NotesUsed), len(d.Notes))]), "?"), "\x00")
	for ; len(fields) >= 3; fields = fields[3:] {
		kind, subject, detail := fields[0], fields[1], fields[2]
		if table := tables[kind]; table != nil {
			if *table == nil {
				*table = map[string]string{}
			}
			(*table)[subject] = detail
		} else if kind == allow.Component {
			settings.Components = append(settings.Components, strings.TrimSuffix(subject, "_major_version"))
		} else if why := whyNoEvent(kind, detail); why != "" {
			whys, eventsByWhy[why] = append(whys, why), append(eventsByWhy[why], subject)
		} else {
			d.readReason(kind, subject, detail)
		}
	}
	slices.Sort(settings.Components)
	for _, why := range whys {
		if names := eventsByWhy[why]; names != nil {
			d.gap(d.nameEvents(names), why)
			delete(eventsByWhy, why)
		}
	}
}

// nameEvents knows that the default set gives up on the hardware when cycles fail.
func (d *decoding) nameEvents(names []string) string {
	switch {
	case slices.Contains(names, DefaultHardwareEvents):
		if text(d.Events[0].Name[:]) == "" {
			return allEvents
		}
		return "Cycles, instructions, floating-point operations and cache misses"
	case len(names) == 1:
		return "The event " + names[0]
	default:
		return "The events " + strings.Join(names, ", ")
	}
}

func whyNoEvent(kind, detail string) string {
	switch kind {
	case NoteEventUnknown:
		return "PAPI knows no such processor event on this node. papi_avail and papi_native_avail list those that it has."
	case NoteEventNoRoom:
		return fmt.Sprintf("At most %d counters are read at once. Ask for fewer events.", MaxCounters)
	case NoteEventRefused:
		errno, _ := strconv.Atoi(detail)
		return whyRefused(syscall.Errno(errno))
	case NoteEventNeedsPAPI:
		return map[string]string{
			PAPIMissing:    "Only PAPI can name them, and its library was not found. Load its module, or ask your administrators to set papi.library.",
			PAPIMisplaced:  "Only PAPI can name them, and the library that the papi.library setting names was not found, or would not load. Tell your administrators.",
			PAPIUnusable:   "Only PAPI can name them, and its library would not start, or is not of release 5 to 7.",
			PAPIUnknownCPU: "Only PAPI can name them, and the PAPI on this node does not know the processor, or may not count. A newer PAPI may help.",
		}[detail]
	default:
		return ""
	}
}

func whyRefused(errno syscall.Errno) string {
	switch errno {
	case syscall.EACCES, syscall.EPERM:
		return "The kernel forbids counting. It takes kernel.perf_event_paranoid at 2 or lower, and for context switches and migrations at 1. Ask your administrators."
	case syscall.ENOENT, syscall.ENODEV, syscall.EOPNOTSUPP, syscall.EINVAL:
		return "This node has no such hardware counters, as is usual in a virtual machine. Run on one that has."
	case syscall.EBUSY:
		return "Another tool holds the counters. Run without it to get them."
	case syscall.EMFILE:
		return "The limit on open files leaves no room for counters. Raise ulimit -n."
	default:
		return fmt.Sprintf("The kernel refused to count: %v.", errno)
	}
}

func (d *decoding) readReason(kind, subject, detail string) {
	switch kind {
	case NoteEventsOff:
		why := "The nopapi option turned them off."
		if detail == OffBySite {
			why = "Your site has turned them off in this partition."
		}
		d.gap(allEvents, why)
	case NoteEventsRival:
		d.eventsAreVoid = true
		d.gap(allEvents, fmt.Sprintf("The program or another tool uses them, through %s, so commprof stood down. Run without that to get them.", cmp.Or(subject, "PAPI or perf_event")))
	case NoteEventsLost:
		d.eventsAreVoid = true
		d.gap(allEvents, "The program closed their file descriptors.")
	case NoteEventsThreads:
		d.gap("Some threads' processor counters", "Too many threads were running before MPI_Init, so the totals lack some. Start MPI first, or raise ulimit -n.")
	case NoteMPITOff:
		d.mpitIsExplained = true
		d.gap("MPI_T variables", "The nompit option turned them off.")
	case NoteMPITUnavailable:
		d.mpitIsExplained = true
		d.gap("MPI_T variables", "This build of the MPI library has no MPI_T that can be started without risk to the program.")
	case NoteVariableRefused:
		d.gap("The MPI_T variable "+subject, "The library would not give it, or it is not a number that belongs to the process or to a communicator.")
	case NoteUsageMissing:
		if subject == UsageIOFile {
			d.ioIsVoid = true
			d.gap("Each rank's I/O", "The kernel keeps it from a program that you may run but not read.")
			break
		}
		d.usageIsVoid = true
		d.gap("Each rank's use of CPU, memory and I/O", fmt.Sprintf("The ranks cannot read %s. Mount /proc, or use a kernel that has it.", subject))
	case NoteTrace:
		d.asked = &traceRequest{refusal: detail}
	case NoteRegionUnmatched:
		d.gap("The exact bounds of some regions", fmt.Sprintf("commprof_end(%q) did not match the latest commprof_begin of its thread. "+
			"Regions must nest, and begin after MPI_Init.", subject))
	}
}
