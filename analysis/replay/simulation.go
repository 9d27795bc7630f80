package replay

import (
	"context"
	"math"
	"math/rand/v2"

	"commprof/analysis/machine"
	"commprof/profile"
	"commprof/profile/trace"
)

const (
	never = math.MaxFloat64
	// A rank runs so many messages or collectives ahead before the others get their turn: its share of all, within these bounds.
	mostBacklog, leastBacklog, allBacklogs = 256, 32, 1 << 17
	// mostMemory bounds what a trace can make a replay keep.
	mostMemory = 4 << 30
	// workPerCheck is the events and actions between two looks at the context and the memory.
	workPerCheck = 4096
)

// simulation runs each rank until it needs another. Times are in nanoseconds, on two clocks: the model's, and the
// traced one, which says what the real library did.
type simulation struct {
	ctx   context.Context
	ranks []rank
	network

	slowness    float64 // of the model's CPU
	mostBacklog int
	mostEvents  uint64  // for each rank
	horizon     float64 // the traced time at which the first trace was cut off

	ready     readySet
	turns     []turn // by rank
	inboxes   []inbox
	transfers queue[*operation] // that need links, by the model's time
	doubtful  queue[*rank]      // by the traced end of their calls

	operations pool[operation]
	spare      []*operation // for each rank, a list through next
	granted    []*operation
	safeUntil  float64 // before which no woken rank starts a transfer
	touched    float64 // sums what is read only so that the CPU overlaps its misses of the cache
	collectives
	sites sites
	paths *paths // nil unless the traced run is being analysed

	seed         uint64 // keeps a trace from choosing tags that share a bucket
	work         int
	memory, room int
	raisedLimit  uint64
}

func newSimulation(ctx context.Context, world *profile.World, model *machine.Model, starts []float64) (*simulation, error) {
	memory := readersMemory(world)
	if memory > mostMemory {
		return nil, &trace.Failure{Failure: profile.TooManyRanks, Facts: facts{Count: uint64(len(world.Ranks)), Of: mostMemory}}
	}
	sources, err := trace.Sources(world)
	if err != nil {
		return nil, err
	}
	s := &simulation{
		ctx: ctx, ranks: make([]rank, len(sources)), slowness: 1, mostEvents: math.MaxUint64, horizon: never,
		collectives: newCollectives(), sites: sites{byPlace: map[trace.Place]*site{}},
		seed: rand.Uint64() | 1, memory: memory, room: mostMemory,
	}
	if model.CPUSpeed > 0 {
		s.slowness = 1 / model.CPUSpeed
	}
	s.ready.words, s.turns = make([]uint64, len(sources)/64+1), make([]turn, len(sources))
	for i, source := range sources {
		s.ranks[i] = rank{
			id: int32(i), batch: batch{source: source}, whole: world.Ranks[i].Trace.End == profile.TraceWhole,
			start: starts[i], clock: starts[i], left: starts[i],
		}
		s.ready.add(int32(i))
	}
	s.spare, s.inboxes = make([]*operation, len(sources)), make([]inbox, len(sources))
	s.mostBacklog = min(mostBacklog, max(leastBacklog, allBacklogs/max(1, len(sources))))
	return s, s.build(world, model)
}

// run goes on until no rank can. A transfer gets its links only when every rank is blocked, as none can then ask for them earlier.
func (s *simulation) run() error {
	for {
		switch {
		case s.ready.count > 0:
			if err := s.advance(&s.ranks[s.ready.take()]); err != nil {
				return err
			}
		case !s.transfers.empty():
			s.grantLinks()
		case !s.doubtful.empty():
			s.release(s.doubtful.pop())
		case !s.raiseEagerLimit():
			return s.ctx.Err()
		}
	}
}

// check is called between events.
func (s *simulation) check(r *rank) error {
	s.work = 0
	if s.paths != nil && s.paths.full() {
		s.compactPaths()
	}
	if s.memory+s.operations.memory()+s.gatherings.memory()+s.sites.memory+s.paths.memory() > s.room {
		return r.fail(profile.TooMuchInProgress, facts{Of: uint64(s.room)})
	}
	return s.ctx.Err()
}
