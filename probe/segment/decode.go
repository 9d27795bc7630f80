package segment

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"commprof/profile"
)

// Decoder turns segments into profiles of one rank each. It reuses one buffer, and its zero value is ready.
type Decoder struct {
	Layout
	decoding
}

// decoding is the state of the latest Decode.
type decoding struct {
	calls       callTable
	modules     []profile.Site
	regionPaths []string
	world       *profile.World
	gaps        []profile.Gap
	err         error

	traceNote     *string        // NoteTrace's detail; nil without the option
	stops         []profile.Stop // for the trace
	barelyRead    bool           // the rank was killed, and the probe's last reading is from the very start of its run
	threadsMatter bool           // calls that overlapped others took a fair time
}

// Decode converts d.Layout. A rank that never reached MPI_Finalize is taken to have
// run until lastAlive, or until its last MPI call if that is later.
func (d *Decoder) Decode(node string, lastAlive time.Time) (*profile.Profile, error) {
	header := &d.Header
	if header.TicksPerSecond == 0 {
		return nil, errors.New("its clock has no rate")
	}
	d.decoding = decoding{calls: callTableOf(d.CallNames[:]), world: &profile.World{
		Key: header.WorldKey(), Size: int(header.Size), Start: time.Unix(0, header.StartWall).UTC(),
		Program: header.ProgramName(), Command: text(header.Command[:]), Library: text(header.Library[:]),
	}}
	for i := range min(header.ModulesUsed, MaxModules) {
		d.modules = append(d.modules, d.Modules[i].site())
	}
	if len(d.modules) > 0 {
		d.world.Executable = d.modules[0].Module
	}

	d.readNotes()
	d.readRegionPaths()
	d.readCells()
	d.readStacks()
	rank := d.readRank(lastAlive)
	rank.Node, rank.Calls, rank.Peers = node, callTotals(d.world.Cells), d.readPeers(func(uint64) bool { return true })
	d.barelyRead = !rank.Finished && barelyCovers(header.between(header.RunBegin, lastMoved(d.threads()).Since), rank)
	rank.Usage = d.readUsage(rank)
	d.world.Uses = d.readUses(rank.Usage)
	d.world.Bindings = d.readBindings()
	d.readVariables(rank.Rank)
	d.readEvents(&rank)
	d.readLimits()
	d.world.Ranks = []profile.Rank{rank}
	if err := cmp.Or(d.err, d.world.Validate()); err != nil {
		return nil, err
	}
	return &profile.Profile{Worlds: []*profile.World{d.world}, Gaps: d.gaps}, nil
}

func (d *Decoder) duration(ticks uint64) time.Duration { return d.Header.duration(ticks) }

func (d *Decoder) threads() []Thread { return d.Threads[:min(d.Header.ThreadsUsed, MaxThreads)] }

func (d *Decoder) key(number, site uint64) profile.CellKey {
	call := d.calls.at(number)
	if call.family == "" {
		d.err = fmt.Errorf("it names call %d, which this commprof does not know", number)
	}
	return profile.CellKey{Call: call.name, Family: call.family, Site: d.site(site)}
}

func (d *Decoder) site(address uint64) profile.Site {
	if address&ScriptFrame != 0 {
		names := d.Text[min(address&^ScriptFrame>>32, uint64(len(d.Text))):]
		const mostBytes = 1024 // every frame could name the whole table
		names = names[:min(len(names), mostBytes)]
		function := text(names)
		return profile.Site{Function: function, File: text(names[min(len(function)+1, len(names)):]), Line: int(uint32(address))}
	}
	for i, site := range d.modules {
		if module := &d.Modules[i]; module.holds(address) {
			site.Offset = address - module.Base
			return site
		}
	}
	return profile.Site{}
}

func field(tag uint64, from, to int) uint64 { return tag >> from & (1<<(to-from) - 1) }

func (d *Decoder) readCells() {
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
	for i := range d.world.Cells {
		if cell := &d.world.Cells[i]; profile.TraitsOf(cell.Call).ReadsFile {
			cell.Bytes, cell.Read = 0, cell.Bytes
		}
	}
}

func (d *Decoder) readStacks() {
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
func (d *Decoder) readRank(lastAlive time.Time) profile.Rank {
	header := &d.Header
	threads, at := d.threads(), header.at
	rank := profile.Rank{Rank: int(header.Rank), Finished: header.RunEnd != 0}
	end := at(header.RunEnd)
	if !rank.Finished {
		end = max(at(header.RunBegin), header.age(lastAlive), at(lastMoved(threads).Since))
	}
	rank.Begin, rank.Paused = d.world.Start.Add(at(header.RunBegin)), d.duration(header.PausedTicks)
	if header.PausedSince != 0 {
		rank.Paused += max(0, end-at(header.PausedSince))
	}
	rank.Run = max(0, end-at(header.RunBegin)-rank.Paused)
	d.world.End = d.world.Start.Add(end)

	rank.MPI = min(header.disjointTime(threads, end), rank.Run)
	for _, thread := range threads {
		inside := d.Header.between(thread.PausedTicks, thread.Ticks)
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

func addCall(totals map[string]profile.CallTotal, call string, count, bytes uint64, spent time.Duration) {
	sum := totals[call]
	totals[call] = profile.CallTotal{Call: call, Count: sum.Count + count, Bytes: sum.Bytes + bytes, Time: min(sum.Time+spent, longest)}
}

func callTotals(cells []profile.Cell) []profile.CallTotal {
	totals := map[string]profile.CallTotal{}
	for _, cell := range cells {
		addCall(totals, cell.Call, cell.Count, cell.Bytes, cell.Time)
	}
	return slices.SortedFunc(maps.Values(totals), func(a, b profile.CallTotal) int { return cmp.Compare(a.Call, b.Call) })
}

// readPeers sums the entries whose tag is wanted. Those that overflowed have none.
func (d *Decoder) readPeers(wanted func(tag uint64) bool) []profile.Peer {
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
