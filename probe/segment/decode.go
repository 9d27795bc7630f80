package segment

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"commprof/probe/calls"
	"commprof/profile"
)

// Decoder turns segments into profiles of one rank each. It reuses one buffer.
type Decoder struct {
	Layout   Layout
	asked    *traceRequest // of the last Decode; nil without the option
	families map[string]string
}

// NewDecoder returns a decoder with an empty Layout to read into.
func NewDecoder() *Decoder { return &Decoder{families: callFamilies()} }

func callFamilies() map[string]string {
	families := map[string]string{}
	for _, call := range calls.All() {
		families[call.Name] = call.Family
	}
	return families
}

func (m *Module) site() profile.Site {
	return profile.Site{Module: text(m.Path[:]), BuildID: hex.EncodeToString(m.BuildID[:min(m.BuildIDSize, uint64(len(m.BuildID)))])}
}

// decoding is the state of one Decode.
type decoding struct {
	*Layout
	families map[string]string
	names    []string
	modules  []profile.Site
	world    *profile.World
	gaps     []profile.Gap
	err      error

	regionPaths   []string
	asked         *traceRequest
	threadsMatter bool // calls that overlapped others took a fair time
}

// Decode converts d.Layout. A rank that never reached MPI_Finalize is taken to have
// run until lastAlive, or until its last MPI call if that is later.
func (d *Decoder) Decode(node string, lastAlive time.Time) (*profile.Profile, error) {
	header := &d.Layout.Header
	if header.TicksPerSecond == 0 {
		return nil, errors.New("its clock has no rate")
	}
	state := decoding{
		Layout: &d.Layout, families: d.families, names: strings.Fields(text(d.Layout.CallNames[:])),
		world: &profile.World{
			Key: header.WorldKey(), Size: int(header.Size), Start: time.Unix(0, header.StartWall).UTC(),
			Program: text(header.Program[:]), Command: text(header.Command[:]), Library: text(header.Library[:]),
		},
	}
	for _, module := range d.Layout.Modules[:min(header.ModulesUsed, MaxModules)] {
		state.modules = append(state.modules, module.site())
	}
	if len(state.modules) > 0 {
		state.world.Executable = state.modules[0].Module
	}

	state.readNotes()
	d.asked = state.asked
	state.readRegionPaths()
	state.readCells()
	state.readStacks()
	rank := state.readRank(lastAlive)
	rank.Node, rank.Calls, rank.Peers = node, callTotals(state.world.Cells), state.readPeers(func(uint64) bool { return true })
	rank.Usage = state.readUsage()
	state.world.Uses = state.readUses(rank.Usage)
	state.world.Bindings = state.readBindings()
	state.readVariables(rank.Rank)
	state.readEvents(&rank)
	state.readLimits()
	state.world.Ranks = []profile.Rank{rank}
	if err := cmp.Or(state.err, state.world.Validate()); err != nil {
		return nil, err
	}
	return &profile.Profile{Worlds: []*profile.World{state.world}, Gaps: state.gaps}, nil
}

// duration caps at about 30 years, so that garbage cannot overflow a sum of a few.
func (h *Header) duration(ticks uint64) time.Duration {
	return time.Duration(math.Round(min(float64(ticks)/float64(h.TicksPerSecond), 1e9) * 1e9))
}

// at counts from the entry to MPI_Init.
func (h *Header) at(ticks uint64) time.Duration {
	return h.duration(max(h.StartTicks, ticks) - h.StartTicks)
}

func (d *decoding) duration(ticks uint64) time.Duration { return d.Header.duration(ticks) }

func (d *decoding) threads() []Thread { return d.Threads[:min(d.Header.ThreadsUsed, MaxThreads)] }

func (d *decoding) between(start, stop uint64) time.Duration {
	return d.duration(max(start, stop) - start)
}

func (d *decoding) key(call, site uint64) profile.CellKey {
	if call == 0 || call > uint64(len(d.names)) || d.families[d.names[call-1]] == "" {
		d.err = fmt.Errorf("it names call %d, which this commprof does not know", call)
		return profile.CellKey{}
	}
	name := d.names[call-1]
	return profile.CellKey{Call: name, Family: d.families[name], Site: d.site(site)}
}

func (d *decoding) site(address uint64) profile.Site {
	if address&ScriptFrame != 0 {
		names := d.Text[min(address&^ScriptFrame>>32, uint64(len(d.Text))):]
		const longest = 1024 // every frame could name the whole table
		names = names[:min(len(names), longest)]
		function := text(names)
		return profile.Site{Function: function, File: text(names[min(len(function)+1, len(names)):]), Line: int(uint32(address))}
	}
	for i, site := range d.modules {
		if module := &d.Modules[i]; module.Start <= address && address < module.End {
			site.Offset = address - module.Base
			return site
		}
	}
	return profile.Site{}
}

func field(tag uint64, from, to int) uint64 { return tag >> from & (1<<(to-from) - 1) }

func (d *decoding) readCells() {
	for i := range d.Cells {
		raw := &d.Cells[i]
		if raw.Tag == 0 || raw.Count == 0 {
			continue
		}
		cell := profile.Cell{
			CellKey: d.key(field(raw.Tag, TagCall, TagClass), raw.Site),
			Count:   raw.Count, Untimed: raw.Untimed, Bytes: raw.Bytes, Time: d.duration(raw.Ticks),
		}
		cell.Region = d.regionPath(field(raw.Tag, TagRegion, TagPaused))
		cell.SizeClass = profile.SizeClass(min(field(raw.Tag, TagClass, TagPiece), 65))
		if index := field(raw.Tag, TagComm, TagThread); index > 0 && index <= MaxComms {
			cell.Comm = profile.Comm{ID: d.Comms[index-1].ID, Size: int(min(d.Comms[index-1].Size, 2*profile.MaxWorldSize))}
		}
		if field(raw.Tag, TagPiece, TagComm) != 0 {
			cell.Count, cell.Started = 0, raw.Count
		} else if raw.MinTicks <= raw.Ticks {
			cell.Fastest, cell.Floor = d.duration(raw.MinTicks), min(cell.Time, d.duration(raw.MinTicks*raw.Count))
		}
		d.world.Cells = append(d.world.Cells, cell)
	}
	for call, raw := range d.OtherCells {
		if raw != (Cell{}) {
			d.world.Cells = append(d.world.Cells, profile.Cell{
				CellKey: d.key(uint64(call), 0), Count: raw.Count, Bytes: raw.Bytes, Time: d.duration(raw.Ticks),
			})
		}
	}
}

func (d *decoding) readStacks() {
	for i := range d.Stacks {
		raw := &d.Stacks[i]
		if raw.Hash == 0 {
			continue
		}
		stack := profile.Stack{Call: d.key(uint64(raw.Call), 0).Call, Samples: raw.Samples, Time: d.duration(raw.Ticks)}
		for _, address := range raw.Frames[:min(raw.Depth, MaxFrames)] {
			stack.Frames = append(stack.Frames, d.site(address))
		}
		d.world.Stacks = append(d.world.Stacks, stack)
	}
}

// readRank works out the rank's times, and adds a cell for each call that it died in.
func (d *decoding) readRank(lastAlive time.Time) profile.Rank {
	header := &d.Header
	threads, at := d.threads(), header.at
	rank := profile.Rank{Rank: int(header.Rank), Finished: header.RunEnd != 0}
	end := at(header.RunEnd)
	if !rank.Finished {
		end = max(at(header.RunBegin), min(lastAlive.Sub(d.world.Start), 1e18))
		for _, thread := range threads {
			end = max(end, at(thread.Since))
		}
	}
	rank.Begin, rank.Paused = d.world.Start.Add(at(header.RunBegin)), d.duration(header.PausedTicks)
	if header.PausedSince != 0 {
		rank.Paused += max(0, end-at(header.PausedSince))
	}
	rank.Run = max(0, end-at(header.RunBegin)-rank.Paused)
	d.world.End = d.world.Start.Add(end)

	rank.MPI = min(header.disjointTime(threads, end), rank.Run)
	for _, thread := range threads {
		inside := d.between(thread.PausedTicks, thread.Ticks)
		if thread.Call != 0 && header.PausedSince == 0 {
			open := profile.Cell{CellKey: d.key(thread.Call, thread.Site), Count: 1, Time: max(0, end-at(thread.Since))}
			open.Region = d.regionPath(thread.Region)
			d.world.Cells = append(d.world.Cells, open)
			inside += open.Time
			if !rank.Finished && rank.LastCall == "" {
				rank.LastCall, rank.LastCallTime = open.Call, open.Time
			}
		}
		rank.MPI = min(max(rank.MPI, inside), rank.Run)
	}

	var allThreads time.Duration
	for _, cell := range d.world.Cells {
		if cell.Family != profile.FamilyLifecycle {
			allThreads = min(allThreads+cell.Time, rank.Run)
		}
	}
	if header.ThreadsOverlap == 0 {
		rank.MPI = allThreads
	}
	d.threadsMatter = allThreads-rank.MPI > rank.Run/50
	d.readVisits(&rank, end-rank.Paused)
	return rank
}

func callTotals(cells []profile.Cell) []profile.CallTotal {
	totals := map[string]profile.CallTotal{}
	for _, cell := range cells {
		total := totals[cell.Call]
		totals[cell.Call] = profile.CallTotal{
			Call: cell.Call, Count: total.Count + cell.Count, Bytes: total.Bytes + cell.Bytes, Time: total.Time + cell.Time,
		}
	}
	return slices.SortedFunc(maps.Values(totals), func(a, b profile.CallTotal) int { return cmp.Compare(a.Call, b.Call) })
}

// readPeers sums the entries whose tag is wanted. Those that overflowed have none.
func (d *decoding) readPeers(wanted func(tag uint64) bool) []profile.Peer {
	peers := map[int]profile.Peer{}
	add := func(to int, raw *Peer) {
		if raw.Messages > 0 && wanted(raw.Tag) {
			peers[to] = profile.Peer{To: to, Messages: peers[to].Messages + raw.Messages, Bytes: peers[to].Bytes + raw.Bytes}
		}
	}
	for i := range d.Peers {
		add(int(uint32(d.Peers[i].Tag))-1, &d.Peers[i])
	}
	add(profile.PeerOther, &d.OtherPeers)
	add(profile.PeerOutside, &d.OutsidePeers)
	return slices.SortedFunc(maps.Values(peers), func(a, b profile.Peer) int { return cmp.Compare(a.To, b.To) })
}
