package segment

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"unsafe"

	"github.com/dustin/go-humanize"

	"commprof/profile"
	"commprof/profile/reason"
	"commprof/profile/trace"
)

// AddTrace gives the rank that was last decoded its trace, if it was asked for one, or a gap that says why not.
// The steps are copied and never parsed. A trace of more than the most bytes is refused.
func (d *Decoder) AddTrace(part *profile.Profile, most int64, open func() (*os.File, error)) {
	for _, gap := range d.addTrace(&part.Worlds[0].Ranks[0], most, open) {
		gap.Name = d.world.Program
		part.Gaps = append(part.Gaps, gap)
	}
}

func (d *Decoder) addTrace(rank *profile.Rank, most int64, open func() (*os.File, error)) (gaps []profile.Gap) {
	switch {
	case d.traceNote == nil:
		return nil
	case *d.traceNote == OffBySite:
		return []profile.Gap{{Reason: reason.TraceOffBySite}}
	case *d.traceNote == TraceNoFile:
		return []profile.Gap{{Reason: reason.TraceNoFile}}
	case *d.traceNote == TraceNoFileOverQuota:
		return []profile.Gap{{Reason: reason.TraceOverQuota}}
	case *d.traceNote == TraceNoFileNoKeeper:
		return []profile.Gap{{Reason: reason.TraceNoKeeper}}
	}
	header, data, err := d.readTrace(most, open)
	if err != nil {
		return []profile.Gap{{Reason: reason.TraceRefused, Detail: profile.DetailOf(err)}}
	}
	rank.Trace = &profile.Trace{Format: trace.Format, Events: header.Written >> 32, End: header.end(), Stops: d.stops}
	_ = rank.Trace.SetData(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))) // memory cannot fail
	if why, stopped := header.whyStopped(); stopped {
		gaps = append(gaps, why)
	}
	if rank.Paused > 0 {
		gaps = append(gaps, profile.Gap{Reason: reason.TraceIgnoresPauses})
	}
	return gaps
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
		return nil, nil, fmt.Errorf("it is over the collector's probe.trace_limit of %s", humanize.IBytes(uint64(most)))
	case header.Written>>32 > uint64(steps) || header.UnitBits >= 32:
		return nil, nil, errors.New("malformed")
	}
	prologue := d.prologue(header).Bytes()
	data := append(make([]byte, 0, len(prologue)+steps), prologue...)
	return header, data[:cap(data)], readAt(file, data[len(prologue):cap(data)], unsafe.Sizeof(*header))
}

func (d *Decoder) prologue(header *TraceHeader) *trace.Prologue {
	isSet := func(bits []uint64, index int) bool { return index < 64*len(bits) && bits[index/64]>>(index%64)&1 != 0 }
	prologue := &trace.Prologue{Unit: float64(uint64(1)<<header.UnitBits) * 1e9 / float64(d.Header.TicksPerSecond)}
	for i := range d.calls {
		if call := d.calls.at(uint64(i + 1)); isSet(header.Calls[:], i+1) && call.family != "" {
			prologue.Calls = append(prologue.Calls, trace.Call{Number: uint16(i + 1), Name: call.name, Family: call.family})
		}
	}
	for i := range d.Modules {
		if module := &d.Modules[i]; isSet(header.Modules[:], i) {
			site := module.site()
			prologue.Modules = append(prologue.Modules, trace.Module{
				Base: module.Base, Start: module.Start, End: module.End, Path: site.Module, BuildID: site.BuildID,
			})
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

func (h *TraceHeader) whyStopped() (why profile.Gap, stopped bool) {
	why, stopped = map[uint32]profile.Gap{
		TraceAtLimit:         {Reason: reason.TraceAtLimit, Bytes: h.Limit},
		TraceAtShare:         {Reason: reason.TraceAtShare, Bytes: h.Limit},
		TraceNoRoom:          {Reason: reason.TraceNoRoom},
		TraceOverQuota:       {Reason: reason.TraceOverQuota},
		TraceNoKeeper:        {Reason: reason.TraceNoKeeper},
		TraceThreadsOverlap:  {Reason: reason.TraceThreadsOverlap},
		TraceCallFailed:      {Reason: reason.TraceCallFailed},
		TraceMatchUnknown:    {Reason: reason.TraceMatchUnknown},
		TraceTooManyRequests: {Reason: reason.TraceTooManyRequests, Count: trace.MostRequests},
	}[h.State]
	return why, stopped
}
