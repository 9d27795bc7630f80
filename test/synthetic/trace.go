package synthetic

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"iter"
	"maps"
	"slices"
	"time"

	"commprof/profile"
	"commprof/profile/trace"
)

// Traced makes a world of one rank for each list of events. See TracedBy.
func Traced(ranks ...[]trace.Event) *profile.World {
	return TracedBy(len(ranks), func(rank int) iter.Seq[trace.Event] { return slices.Values(ranks[rank]) })
}

// TracedBy makes a world whose traces hold the events as they are, and whose totals agree with them. All ranks are on one node.
// A trace is whole if it ends with MPI_Finalize, as Finalize gives it, and else capped. A site that has names needs no module or offset.
func TracedBy(size int, events func(rank int) iter.Seq[trace.Event]) *profile.World {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	world := &profile.World{Key: "synthetic", Size: size, Program: "app", Library: "synthetic", Start: start, End: start}
	places := &places{cells: map[trace.Place]int{}, calls: map[string]uint16{}, world: world}
	for number := range size {
		rank := profile.Rank{
			Rank: number, Node: "node1", Begin: start, Trace: &profile.Trace{Format: trace.Format, End: profile.TraceCapped},
		}
		steps, calls, peers := encoder{slots: map[fields]uint16{}}, map[string]profile.CallTotal{}, map[int]profile.Peer{}
		for event := range events(number) {
			index := places.cell(event.Place)
			cell, count, sent := &world.Cells[index], max(1, event.Polls), uint64(0)
			steps.event(event, places.calls[cell.Call], places.prologue.Modules[index].Start)
			for _, action := range event.Actions {
				if sent += action.Sent; action.Kind == trace.Send {
					to := int(action.Peer)
					peers[to] = profile.Peer{To: to, Messages: peers[to].Messages + 1, Bytes: peers[to].Bytes + action.Sent}
				}
			}
			cell.Count, cell.Bytes, cell.Time = cell.Count+count, cell.Bytes+sent, cell.Time+event.Time
			total := calls[cell.Call]
			calls[cell.Call] = profile.CallTotal{
				Call: cell.Call, Count: total.Count + count, Bytes: total.Bytes + sent, Time: total.Time + event.Time,
			}
			rank.Run, rank.MPI, rank.Finished = rank.Run+event.Compute+event.Time, rank.MPI+event.Time, profile.TraitsOf(cell.Call).EndsMPI
			rank.Trace.Events++
		}
		if rank.Finished {
			rank.Trace.End = profile.TraceWhole
		}
		rank.Calls = slices.SortedFunc(maps.Values(calls), func(a, b profile.CallTotal) int { return cmp.Compare(a.Call, b.Call) })
		rank.Peers = slices.SortedFunc(maps.Values(peers), func(a, b profile.Peer) int { return cmp.Compare(a.To, b.To) })
		places.prologue.Unit = 1
		data := append(places.prologue.Bytes(), steps.out...)
		_ = rank.Trace.SetData(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))) // memory cannot fail
		if end := start.Add(rank.Run); end.After(world.End) {
			world.End = end
		}
		world.Ranks = append(world.Ranks, rank)
	}
	return world
}

// Finalize is the event that ends a whole trace.
func Finalize(compute time.Duration) trace.Event {
	return trace.Event{Place: &trace.Place{Call: "MPI_Finalize", Family: profile.FamilyLifecycle}, Compute: compute}
}

// places gives each place a cell, and a module of one address.
type places struct {
	cells    map[trace.Place]int
	calls    map[string]uint16
	prologue trace.Prologue
	world    *profile.World
}

func (p *places) cell(place *trace.Place) int {
	if index, known := p.cells[*place]; known {
		return index
	}
	index, site := len(p.cells), place.Site
	p.cells[*place] = index
	if site.Offset == 0 && site != (profile.Site{}) {
		site.Module, site.Offset = cmp.Or(site.Module, "app"), uint64(index+1)
	}
	if p.calls[place.Call] == 0 {
		p.calls[place.Call] = uint16(len(p.calls) + 1)
		p.prologue.Calls = append(p.prologue.Calls, trace.Call{Number: p.calls[place.Call], Name: place.Call, Family: place.Family})
	}
	address := uint64(index + 1)
	p.prologue.Modules = append(p.prologue.Modules,
		trace.Module{Base: address - site.Offset, Start: address, End: address + 1, Path: site.Module, BuildID: site.BuildID})
	p.world.Cells = append(p.world.Cells, profile.Cell{CellKey: profile.CellKey{Call: place.Call, Family: place.Family, Site: site}})
	return index
}

type fields [trace.Fields]uint64

// encoder writes steps as the probe does, but knows each wildcard's match in advance.
type encoder struct {
	out       []byte
	steps     [trace.Slots]fields
	slots     map[fields]uint16
	newest    uint16
	history   uint32
	predicted [1 << trace.ContextBits]uint16
}

func (e *encoder) event(event trace.Event, call uint16, site uint64) {
	var last fields
	for i, action := range event.Actions {
		if i > 0 {
			e.step(last, 0)
		}
		if action.Kind == trace.Complete || action.Kind == trace.Release {
			action.CommSize = 1
		}
		last = fields{
			trace.FieldWhat: uint64(action.Kind)<<trace.WhatKind | uint64(action.Mode)<<trace.WhatMode |
				uint64(action.Operation)<<trace.WhatOperation,
			trace.FieldPeer: uint64(action.Peer), trace.FieldTag: uint64(action.Tag), trace.FieldRequest: uint64(action.Request),
			trace.FieldSent: action.Sent, trace.FieldReceived: action.Received,
			trace.FieldCount: uint64(action.CommSize), trace.FieldComm: action.Comm,
		}
		if action.Inter {
			last[trace.FieldWhat] |= 1 << trace.WhatInter
		}
	}
	if event.Polls > 0 {
		last[trace.FieldWhat] = trace.KindPolls << trace.WhatKind
	}
	last[trace.FieldWhat] |= uint64(call) << trace.WhatCall
	last[trace.FieldSite] = site
	e.step(last, uint64(event.Compute))
	e.put(uint64(event.Time))
	if event.Polls > 0 {
		e.put(event.Polls, uint64(event.Between))
	}
}

func (e *encoder) put(numbers ...uint64) {
	for _, number := range numbers {
		e.out = binary.AppendUvarint(e.out, number)
	}
}

func (e *encoder) step(step fields, compute uint64) {
	prediction, head := &e.predicted[e.history*trace.ContextFactor>>(32-trace.ContextBits)], compute<<trace.HeadBits
	if e.steps[*prediction] == step {
		e.put(head)
	} else if slot, known := e.slots[step]; known {
		*prediction = slot
		e.put(head|trace.HeadSurprise, uint64(slot)<<1)
	} else {
		e.put(head|trace.HeadSurprise, uint64(*prediction)<<1|1)
		e.differences(e.steps[*prediction], step)
		e.newest = (e.newest + 1) % trace.Slots
		delete(e.slots, e.steps[e.newest])
		e.steps[e.newest], e.slots[step], *prediction = step, e.newest, e.newest
	}
	e.history = (e.history<<trace.SlotBits | uint32(*prediction)) & trace.HistoryMask
}

func (e *encoder) differences(base, step fields) {
	var mask uint64
	var deltas []byte
	for i := range step {
		if step[i] != base[i] {
			mask, deltas = mask|1<<i, binary.AppendVarint(deltas, int64(step[i]-base[i]))
		}
	}
	e.put(mask)
	e.out = append(e.out, deltas...)
}
