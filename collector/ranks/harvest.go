package ranks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
	"commprof/collector/source"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/reason"
)

// harvest is what dead ranks left. Their files stay until it is kept, so a crash loses nothing.
type harvest struct {
	finds []find
	names []string // of the files to delete
	more  bool     // the folder holds more than one harvest can take
}

// find is what one file held, and when it was made.
type find struct {
	*profile.Profile
	at time.Time
}

func (h *harvest) addGap(gap profile.Gap, at time.Time) {
	h.finds = append(h.finds, find{&profile.Profile{Gaps: []profile.Gap{gap}}, at})
}

// Collect hands over each world whose ranks here have all died, with its sites named, and then deletes its files.
func (r *Source) Collect(ctx context.Context, round source.Round) (more bool, err error) {
	r.filter.helper, r.runningSince = round.Latest().Helper, round.RunningSince
	h, err := r.harvest(round.Latest().Node, round.Final)
	if err != nil {
		return false, err
	}
	if round.Final && round.Resumed() {
		return true, nil
	}
	if len(h.finds) > 0 {
		if err := h.keep(ctx, round, &r.filter); err != nil {
			return false, err
		}
	}
	progress, err := r.discard(h.names)
	return h.more && progress, err
}

// harvest reads each world whose ranks here have all died. With final set, it reads everything.
func (r *Source) harvest(node string, final bool) (*harvest, error) {
	h := &harvest{}
	names, err := r.list()
	if errors.Is(err, rundir.ErrForeign) {
		h.addGap(unreadable(err), time.Now())
	} else if err != nil {
		return nil, err
	}
	h.more = len(names) == maxFiles
	awaited := 0
	for _, name := range names {
		if isAwaited(name) {
			awaited++
		}
		if filepath.Ext(name) == segment.SuffixTrace {
			if r.isOrphan(name) {
				h.names = append(h.names, name)
			}
			continue
		}
		gap, done, err := r.inspect(name, final || isAwaited(name) && awaited > mostAwaited)
		if err != nil {
			return nil, err
		}
		if h.more = h.more || !done && final && r.open[name] == nil; done {
			h.names = append(h.names, name)
			if gap != (profile.Gap{}) {
				h.addGap(gap, r.lastWritten(name))
			}
		}
	}
	r.findProcesses()
	if dead := r.dead(final); len(dead) > 0 {
		r.read(h, dead, node)
	}
	return h, nil
}

func (r *Source) read(h *harvest, dead []*rankFile, node string) {
	decoder := new(segment.Decoder)
	var held int64
	for _, file := range dead {
		if held > heaviestHarvest { // which one more rank may pass by its whole trace
			h.more = true
			return
		}
		h.names = append(h.names, file.name)
		started := time.Unix(0, file.Header.StartWall)
		if part, err := r.decode(file, decoder, node); err != nil {
			h.addGap(unreadable(err), started)
		} else {
			// After any lightening, which would drop the trace.
			decoder.AddTrace(part, r.mostTrace, func() (*os.File, error) {
				return rundir.OpenOwned(r.folder, sibling(file.name, segment.SuffixTrace), r.owner, unix.S_IFREG)
			})
			h.finds, held = append(h.finds, find{part, started}), held+weight(part)
		}
	}
}

func (r *Source) lastWritten(name string) time.Time {
	info, err := rundir.Describe(int(r.folder.Fd()), name)
	if err != nil {
		return time.Now()
	}
	const coarseness = 10 * time.Millisecond // file times lag the clock by up to a tick
	return time.Unix(info.Mtime.Sec, int64(info.Mtime.Nsec)).Add(coarseness)
}

// keep sorts the finds by step, as the step says whose files the sites are in, and which run of the job they are of.
func (h *harvest) keep(ctx context.Context, round source.Round, filter *filter) error {
	worlds, gaps := make([][]*profile.World, len(round.Steps)), make([][]profile.Gap, len(round.Steps))
	var all []*profile.Profile
	for _, found := range h.finds {
		at := round.StepAt(found.at)
		all, gaps[at] = append(all, found.Profile), append(gaps[at], found.Gaps...)
	}
	for _, world := range profile.Merge(all...).Worlds {
		at := round.StepAt(world.Start)
		worlds[at] = append(worlds[at], world)
	}
	for i, step := range round.Steps {
		filter.ended(ctx, step.Helper, worlds[i])
		unnamed := step.Helper.Name(ctx, worlds[i])
		if ctx.Err() != nil {
			return ctx.Err() // shutting down: the next start will name the sites
		}
		var parts []source.Part
		for _, world := range worlds[i] {
			content := &profile.Profile{Worlds: []*profile.World{world}}
			parts = append(parts, source.Part{Profile: content, At: world.Start, Subject: []any{"world", world.Key}, Bulky: true})
		}
		if content := profile.Merge(&profile.Profile{Gaps: append(gaps[i], unnamed...)}); len(content.Gaps) > 0 {
			parts = append(parts, source.Part{Profile: content, Subject: []any{"gaps", content.Gaps}})
		}
		for _, part := range parts {
			part.Step = step.Step
			if err := round.Keep(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// discard deletes harvested files, and reports whether any went. A world's first rank goes last, so that
// after a crash half-way the rest still give the same start, and so the same part.
func (r *Source) discard(names []string) (progress bool, err error) {
	// What a user's folders still hold after this goes next time, or with the job's own.
	shredder := rundir.Shredder{Owner: r.owner, Left: 4 * maxFiles}
	for _, name := range names {
		file := r.open[name]
		gone := shredder.Remove(r.folder, name)
		if file == nil {
			progress = progress || gone
			continue
		}
		if !gone && file.IsAt(r.folder, name) {
			return false, fmt.Errorf("cannot delete a segment in %s: %w", r.directory, shredder.Err)
		}
		shredder.Remove(r.folder, sibling(name, segment.SuffixTrace))
		_ = file.Close()
		delete(r.open, name)
		progress = true
	}
	return progress, nil
}

func sibling(name, suffix string) string {
	return strings.TrimSuffix(name, filepath.Ext(name)) + suffix
}

// isOrphan reports whether a trace has lost its segment. It looks in the order in which a segment is renamed.
func (r *Source) isOrphan(name string) bool {
	for _, suffix := range []string{segment.SuffixStarting, segment.SuffixRecording} {
		if _, err := rundir.Describe(int(r.folder.Fd()), sibling(name, suffix)); !errors.Is(err, unix.ENOENT) {
			return false
		}
	}
	return true
}

// A forged segment can decode to a thousand times its size, so what is held at once is bounded by weight.
const (
	heaviestRank    = 16 << 20
	heaviestHarvest = 64 << 20
)

// LightPart is a size of traces below which a part has all of its world that was on the node. A larger one may be one of many.
const LightPart = heaviestHarvest / 2

// weight estimates the bytes that a rank's profile takes in memory, with a margin for its JSON.
func weight(part *profile.Profile) int64 {
	const ofRank = 48 << 10
	return ofRank + part.Weight()*3/2 + part.TraceBytes()
}

func lighten(part *profile.Profile, limit int64) *profile.Profile {
	return part.Shrink(weight, profile.Budget{Bytes: limit}, profile.Gap{Reason: reason.TooHeavy})
}
