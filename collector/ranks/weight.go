package ranks

import (
	"commprof/profile"
	"commprof/profile/reason"
)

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
