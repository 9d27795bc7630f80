// Package inbox turns the parts that nodes have sent of a run into one profile.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"commprof/internal/seal"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/server/contain"
	"commprof/slurm"
	"commprof/store"
)

// defaultRoom bounds the memory that one job's parts take. It also keeps the merged profile within what a reader accepts.
const defaultRoom = 1 << 30

// Inbox holds the parts of one run, decoded. A damaged one becomes a gap that names its node.
type Inbox struct {
	db      *store.Store
	log     *slog.Logger
	decoded map[string]*profile.Profile
	damaged map[store.Part]bool
	samples *profile.Tally // of all the parts, as their sum takes little more room than one

	room, weight int64
	traceLimit   int64
	traces       profile.TraceRoom
}

// New takes the most bytes of traces that one job may keep.
func New(db *store.Store, log *slog.Logger, traceLimit int64) *Inbox {
	return &Inbox{
		db: db, log: log, decoded: map[string]*profile.Profile{}, damaged: map[store.Part]bool{},
		room: defaultRoom, traceLimit: traceLimit, traces: profile.RoomForJob(traceLimit),
	}
}

// Steps reads the parts, and returns what they say of the job's steps.
func (in *Inbox) Steps(ctx context.Context, parts []store.Part) (steps []profile.Step, err error) {
	if err := in.read(ctx, parts); err != nil {
		return nil, err
	}
	for _, part := range parts {
		steps = append(steps, in.decoded[part.ID].Steps...)
	}
	return steps, nil
}

func (in *Inbox) read(ctx context.Context, parts []store.Part) error {
	for _, part := range parts {
		if in.decoded[part.ID] != nil {
			continue
		}
		var content *profile.Profile
		data, err := in.db.ReadPart(ctx, part)
		switch {
		case err == nil:
			content, err = contain.Decode(ctx, data, profile.DecodePart)
		case !errors.Is(err, seal.ErrDamaged):
			return fmt.Errorf("the part of %s waits: %w", part.Node, err)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, profile.ErrNewer) {
			return fmt.Errorf("it waits for this server to be upgraded, as %s was: %w", part.Node, err)
		}
		if err == nil {
			content, err = in.fit(in.traces.Admit(in.takeSamples(content)))
		}
		if err != nil {
			in.log.Error("setting aside a part", "job", part.JobID, "node", part.Node, "part", part.ID, "error", err)
			in.damaged[part], content = true, &profile.Profile{Gaps: []profile.Gap{{Reason: reason.PartDamaged, Node: part.Node}}}
		}
		in.decoded[part.ID] = content
	}
	return nil
}

// takeSamples moves a part's samples into the sum. The members are the first detail to go if the room runs short.
func (in *Inbox) takeSamples(part *profile.Profile) *profile.Profile {
	part.More = slices.DeleteFunc(part.More, func(section profile.Section) bool {
		samples, isSamples := section.(profile.Samples)
		if !isSamples {
			return false
		}
		if in.samples == nil {
			in.samples = &profile.Tally{}
		}
		if in.weight > in.room/2 && len(samples.Members) > 0 {
			samples.Members, part.Gaps = nil, append(part.Gaps, profile.Gap{Reason: reason.ServerFull.About(reason.Samples)})
		}
		before := in.samples.Members()
		in.samples.Add(samples)
		in.weight += profile.Samples{Members: samples.Members[:in.samples.Members()-before]}.Weight()
		in.samples.Compact(16)
		return true
	})
	return part
}

// fit drops detail from 60% full on, which leaves the rest for many more ranks' totals.
func (in *Inbox) fit(part *profile.Profile) (*profile.Profile, error) {
	why := profile.Gap{Reason: reason.ServerFull}
	fitted := part.Shrink((*profile.Profile).Weight, profile.Budget{Bytes: in.room*6/10 - in.weight, Leeway: in.room / 10}, why)
	// Steps get some more room, as without them the job would wait for its deadline.
	weight := in.weight + fitted.Weight()
	if weight > in.room && (len(part.Worlds) > 0 || weight > in.room+in.room/4) {
		return nil, fmt.Errorf("%w: the job's parts take over %d MiB", profile.ErrTooLarge, in.room>>20)
	}
	in.weight = weight
	return fitted, nil
}

func (in *Inbox) hasTraces() bool {
	for _, part := range in.decoded {
		if part.TraceBytes() > 0 {
			return true
		}
	}
	return false
}

func (in *Inbox) hasOthersThan(parts []store.Part) bool {
	others := len(in.decoded)
	for _, part := range parts {
		if in.decoded[part.ID] != nil {
			others--
		}
	}
	return others > 0
}

// Sort tells apart the parts that were merged from those that could not be.
func (in *Inbox) Sort(parts []store.Part) (sound, damaged []store.Part) {
	return slices.DeleteFunc(slices.Clone(parts), func(part store.Part) bool { return in.damaged[part] }),
		slices.Collect(maps.Keys(in.damaged))
}

// Merge joins the parts with what the run already has.
func (in *Inbox) Merge(ctx context.Context, run store.Run, job profile.Job, parts []store.Part) (*profile.Profile, error) {
	// Room for traces goes in the order of the programs. In that of arrival, one node's halves of them all could fill it.
	if in.hasTraces() && (run.Stored || len(in.decoded) < len(parts)) || in.hasOthersThan(parts) {
		*in = *New(in.db, in.log, in.traceLimit)
	}
	all := []*profile.Profile{{Job: job}}
	if run.Stored {
		data, err := in.db.ReadBase(ctx, run)
		if err != nil {
			return nil, err
		}
		traces, err := in.db.ReadTraces(ctx, run)
		if err != nil {
			return nil, err
		}
		stored, err := contain.Decode(ctx, slices.Concat(profile.JoinTraces(data, traces)...), profile.Decode)
		if err != nil {
			return nil, err
		}
		in.traces -= profile.TraceRoom(min(stored.TraceBytes(), int64(in.traces)))
		all = append(all, stored)
	}
	if err := in.read(ctx, parts); err != nil {
		return nil, err
	}
	for _, part := range parts {
		all = append(all, in.decoded[part.ID])
	}
	return contain.Run(ctx, func() (*profile.Profile, error) {
		if in.samples != nil {
			all = append(all, &profile.Profile{More: profile.Sections{in.samples.Samples()}})
		}
		merged := profile.Merge(all...)
		merged.RestoreName()
		merged.MarkUnflagged(slurm.ExpandHosts)
		return merged, nil
	})
}
