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
	var parts []*profile.Profile
	var age time.Duration
	var reached time.Time
	heard := map[string]bool{}
	for _, snapshot := range pulses {
		section, _ := profile.Find[profile.Samples](snapshot.Content)
		if len(section.Watches) == 0 || heard[snapshot.Node] {
			continue
		}
		if len(parts) == 0 || snapshot.Age <= settings.silence() {
			age = max(age, snapshot.Age)
		}
		if end := section.Watches[len(section.Watches)-1].End; end.After(reached) {
			reached = end
		}
		part := &profile.Profile{Steps: snapshot.Content.Steps}
		part.Add(section)
		parts, heard[snapshot.Node] = append(parts, part), true
	}
	if len(parts) == 0 {
		return
	}
	// Samples are a little older than their pulse. Much more than that is a wrong clock.
	if lag := now.Sub(reached) - age; lag > 0 && lag <= settings.silence() {
		age += lag
	}
	soFar := profile.Merge(parts...)
	soFar.Job, soFar.AsOf = job, now.Add(-age)
	account, spots := ledger.Of(soFar, ledger.Sight{UnseenProcess: len(v.Silent) > 0}).Time, samples.Of(soFar).Hotspots
	v.Time, v.TimeAgeSeconds, v.Hotspots = &account, age.Seconds(), spots[:min(len(spots), mostHotspots)]
}
