package segment

import (
	"cmp"
	"strings"
	"time"

	"commprof/profile"
)

// readRegionPaths names each region by its nest. Index 0 is no region.
func (d *Decoder) readRegionPaths() {
	d.regionPaths = []string{""}
	for index := uint64(1); index <= uint64(min(d.Header.RegionsUsed, MaxRegions-1)); index++ {
		region := &d.Regions[index]
		path := strings.ToValidUTF8(text(region.Name[:]), "?")
		path = cmp.Or(strings.ReplaceAll(path, profile.RegionSeparator, "_"), "unnamed")
		if region.Parent > 0 && region.Parent < index {
			path = d.regionPaths[region.Parent] + profile.RegionSeparator + path
		}
		d.regionPaths = append(d.regionPaths, path)
	}
}

func (d *Decoder) regionPath(index uint64) string {
	if index >= uint64(len(d.regionPaths)) {
		return ""
	}
	return d.regionPaths[index]
}

// readVisits ends the regions that are still open along with the rank. `end` is on the clock that stands still during pauses.
func (d *Decoder) readVisits(rank *profile.Rank, end time.Duration) {
	if len(d.regionPaths) == 1 {
		return
	}
	inMPI := map[string]time.Duration{}
	for _, cell := range d.world.Cells {
		if cell.Family != profile.FamilyLifecycle {
			inMPI[cell.Region] = min(inMPI[cell.Region]+cell.Time, rank.Run)
		}
	}
	for index := uint64(1); index < uint64(len(d.regionPaths)); index++ {
		spent := d.duration(d.Regions[index].Ticks)
		for _, thread := range d.threads() {
			if thread.Region == index {
				spent = min(spent+max(0, end-d.Header.at(thread.RegionSince)), rank.Run)
			}
		}
		path := d.regionPaths[index]
		visit := profile.Visit{Region: path, Count: d.Regions[index].Visits, Time: min(max(spent, inMPI[path]), rank.Run), MPI: inMPI[path]}
		visit.Peers = d.readPeers(func(tag uint64) bool { return field(tag, TagRegion, TagPaused) == index })
		delete(inMPI, path) // two names may have become one
		rank.Visits = append(rank.Visits, visit)
	}
}

func (d *Decoder) readRegionEvents(event *Event, name string) {
	for index := 1; index < len(d.regionPaths); index++ {
		region := &d.Regions[index]
		if value, ok := event.value(&region.Sampled); ok && region.Sampled.Ticks > 0 {
			d.world.RegionEvents = append(d.world.RegionEvents, profile.RegionEvent{
				Region: d.regionPaths[index], Name: name, Total: value * float64(region.CountedTicks) / float64(region.Sampled.Ticks),
			})
		}
	}
}
