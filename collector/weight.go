package collector

import "commprof/profile"

// A forged segment can decode to a thousand times its size, so what is held at once is bounded by weight.
const (
	heaviestRank    = 16 << 20
	heaviestHarvest = 64 << 20
)

const whyTooHeavy = "There was more than a node's collector will hold at once."

// weight estimates the bytes that a rank's profile takes in memory, and again as JSON.
func weight(part *profile.Profile) int {
	const ofRank, ofCell, ofSite, ofPeer = 48 << 10, 200, 100, 48
	world, sum := part.Worlds[0], ofRank+len(part.Gaps)*ofCell
	for _, site := range world.Sites() {
		sum += ofSite + len(site.Module) + len(site.Function) + len(site.File)
	}
	for _, cell := range world.Cells {
		sum += ofCell + len(cell.Region)
	}
	for _, event := range world.RegionEvents {
		sum += ofCell + len(event.Region)
	}
	for _, visit := range world.Ranks[0].Visits {
		sum += len(visit.Region) + len(visit.Peers)*ofPeer
	}
	if trace := world.Ranks[0].Trace; trace != nil {
		sum += int(trace.Size)
	}
	return sum + len(world.Ranks[0].Peers)*ofPeer
}

// lighten drops a rank's detail until it weighs no more than the limit, or has none left.
func lighten(part *profile.Profile, limit int) *profile.Profile {
	light := part
	for level := 1; level <= profile.MostDropping && weight(light) > limit; level++ {
		light = part.Reduced(level, whyTooHeavy)
	}
	return light
}
