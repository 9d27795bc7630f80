package live

import (
	"time"

	"commprof/analysis/ledger"
	"commprof/analysis/samples"
	"commprof/profile"
)

// addAccount sums the light samples of each node's newest pulse. It ends at the oldest of those that are not overdue, as only until
// then is every node's time known.
func (v *View) addAccount(job profile.Job, pulses []profile.Snapshot, settings Settings, now time.Time) {
	const mostHotspots = 10
	var sections []profile.Section
	var age time.Duration
	heard := map[string]bool{}
	for _, snapshot := range pulses {
		section, isSampled := profile.Find[profile.Samples](snapshot.Content)
		if !isSampled || heard[snapshot.Node] {
			continue
		}
		if len(sections) == 0 || snapshot.Age <= settings.silence() {
			age = max(age, snapshot.Age)
		}
		sections, heard[snapshot.Node] = append(sections, section), true
	}
	if len(sections) == 0 {
		return
	}
	soFar := &profile.Profile{Job: job, AsOf: now.Add(-age)}
	soFar.Add(sections[0].Merge(sections[1:]))
	account := ledger.Of(soFar, ledger.Sight{}).Time
	if spots := samples.Of(soFar).Hotspots; account.Sampled {
		v.Time, v.TimeAgeSeconds, v.Hotspots = &account, age.Seconds(), spots[:min(len(spots), mostHotspots)]
	}
}
