package collector

import (
	"commprof/collector/ranks"
	"commprof/collector/source"
	"commprof/profile"
	"commprof/profile/reason"
)

// allowance keeps one job from filling the database, which holds its parts until it ends.
type allowance struct {
	limit, sent int64 // bytes, besides traces
	// A node also stops sending traces once all nodes together, if they are like it, have sent twice what the server will keep.
	ownTraces, everyNodesTraces profile.TraceRoom
}

func newAllowance(jobLimit, programsTraceLimit int64) allowance {
	room := profile.RoomForJob(programsTraceLimit)
	return allowance{limit: jobLimit, ownTraces: room, everyNodesTraces: 2 * room}
}

// admit returns what is to be sent in a part's place, and takes the room for its traces.
func (a *allowance) admit(part source.Part) source.Part {
	if !part.Bulky {
		return part
	}
	if a.sent > 2*a.limit {
		gap := profile.Gap{Reason: reason.LaterPrograms, Node: part.Step.Node}
		return source.Part{Profile: &profile.Profile{Gaps: []profile.Gap{gap}}, Step: part.Step, Subject: []any{"too much"}}
	}
	if a.everyNodesTraces <= 0 {
		a.ownTraces = 0
	}
	part.Profile = a.ownTraces.Admit(part.Profile)
	// Few nodes can have a larger share.
	if size := part.TraceBytes(); size > 0 && size < ranks.LightPart {
		world := part.Worlds[0]
		a.everyNodesTraces -= profile.TraceRoom(size * int64(world.Size) / int64(len(world.Ranks)))
	}
	if a.sent > a.limit {
		part.Profile = part.Shrink((*profile.Profile).Weight, profile.Budget{}, profile.Gap{Reason: reason.NodeSentTooMuch})
	}
	return part
}
