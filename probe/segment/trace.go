package segment

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
	"unsafe"

	"commprof/profile"
	"commprof/profile/trace"
)

// traceRequest is what a segment says of its trace.
type traceRequest struct{ refusal string }

const whyNoRoom = "The node's memory file system was nearly full, or the job's limit on file size, open files or memory (ulimit -f, -n or -v) was reached."

// AddTrace gives the rank that was last decoded its trace, if it was asked for one, or a gap that says why not.
// The steps are copied and never parsed. A trace of more than the most bytes is refused.
func (d *Decoder) AddTrace(part *profile.Profile, most int64, open func() (*os.File, error)) {
	if d.asked == nil {
		return
	}
	world := part.Worlds[0]
	gap := func(what, why string) {
		part.Gaps = append(part.Gaps, profile.Gap{What: what + " of " + world.Program, Why: why, BesideMPI: true})
	}
	switch d.asked.refusal {
	case OffBySite:
		gap("The trace", "Your site has turned traces off, with a probe.trace_limit or probe.trace_job_limit of 0.")
		return
	case TraceNoFile:
		gap("The trace", whyNoRoom+" The profile is complete.")
		return
	}
	header, data, err := d.readTrace(most, open)
	if err != nil {
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		gap("The trace", fmt.Sprintf("A rank's file was refused: %v.", err))
		return
	}
	rank := &world.Ranks[0]
	rank.Trace = &profile.Trace{Format: trace.Format, Events: header.Written >> 32, End: header.end()}
	_ = rank.Trace.SetData(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))) // memory cannot fail
	if why, remedy := header.whyStopped(); why != "" {
		gap("The end of the trace", why+" A replay covers only the run up to there, and the profile is complete. "+remedy)
	}
	if rank.Paused > 0 {
		gap("Pauses in the trace", "A message may cross a pause, so the trace runs on through MPI_Pcontrol's. A replay covers the whole run, and the profile only what was not paused.")
	}
}

func (d *Decoder) readTrace(most int64, open func() (*os.File, error)) (*TraceHeader, []byte, error) {
	file, err := open()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	header := &TraceHeader{}
	if err := readAt(file, unsafe.Slice(header, 1), 0); err != nil {
		return nil, nil, err
	}
	steps := int(header.Written & math.MaxUint32)
	switch {
	case header.Format != trace.Format:
		return nil, nil, fmt.Errorf("it has format %d, and this commprof reads %d", header.Format, trace.Format)
	case int64(steps) > most:
		return nil, nil, fmt.Errorf("it is over the collector's probe.trace_limit of %s", binarySize(uint64(most)))
	case header.Written>>32 > uint64(steps) || header.UnitBits >= 32:
		return nil, nil, errors.New("malformed")
	}
	prologue := d.prologue(header).Bytes()
	data := append(make([]byte, 0, len(prologue)+steps), prologue...)
	return header, data[:cap(data)], readAt(file, data[len(prologue):cap(data)], unsafe.Sizeof(*header))
}

func (d *Decoder) prologue(header *TraceHeader) *trace.Prologue {
	isSet := func(bits []uint64, index int) bool { return index < 64*len(bits) && bits[index/64]>>(index%64)&1 != 0 }
	prologue := &trace.Prologue{Unit: float64(uint64(1)<<header.UnitBits) * 1e9 / float64(d.Layout.Header.TicksPerSecond)}
	for i, name := range strings.Fields(text(d.Layout.CallNames[:])) {
		if isSet(header.Calls[:], i+1) && d.families[name] != "" {
			prologue.Calls = append(prologue.Calls, trace.Call{Number: uint16(i + 1), Name: name, Family: d.families[name]})
		}
	}
	for i := range d.Layout.Modules {
		if module := &d.Layout.Modules[i]; isSet(header.Modules[:], i) {
			site := module.site()
			prologue.Modules = append(prologue.Modules, trace.Module{Base: module.Base, Start: module.Start, End: module.End, Path: site.Module, BuildID: site.BuildID})
		}
	}
	return prologue
}

func (h *TraceHeader) end() profile.TraceEnd {
	switch h.State {
	case TraceRunning:
		return profile.TraceKilled
	case TraceWhole:
		return profile.TraceWhole
	case TraceAtLimit, TraceAtShare:
		return profile.TraceCapped
	default:
		return profile.TraceStopped
	}
}

func (h *TraceHeader) whyStopped() (why, remedy string) {
	switch h.State {
	case TraceAtLimit:
		return fmt.Sprintf("A rank's trace reached its limit of %s.", binarySize(h.Limit)), "For more, trace a shorter run, or have probe.trace_limit raised."
	case TraceAtShare:
		return fmt.Sprintf("A rank's trace reached %s, its share of the job's limit.", binarySize(h.Limit)),
			"For more, trace a shorter run or fewer ranks, or have probe.trace_job_limit raised."
	case TraceNoRoom:
		return whyNoRoom, "Raise the limit, or tell your administrators."
	case TraceThreadsOverlap:
		return "Two threads of a rank were in MPI at once, and a trace is one sequence of calls.", "For a whole trace, call MPI from one thread at a time."
	case TraceCallFailed:
		return "A receive, wait or poll failed, or an error handler jumped out of a call, and it may have taken a message.", "The job's own output may say why it failed."
	case TraceMatchUnknown:
		return "MPI did not tell what became of a receive: one with a wildcard was freed without a wait, or MPI_Isendrecv had a wildcard.",
			"For a whole trace, use MPI_Irecv and wait for it."
	case TraceTooManyRequests:
		return fmt.Sprintf("A rank held %d requests at once, or a wait had more. A neighbourhood collective counts as one for each source and destination.", trace.MostRequests),
			"For a whole trace, complete them sooner."
	default:
		return "", ""
	}
}

func binarySize(bytes uint64) string {
	if bytes >= 1<<20 {
		return fmt.Sprintf("%.3g MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%.4g KiB", float64(bytes)/(1<<10))
}
