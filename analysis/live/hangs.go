package live

import "commprof/profile"

// Hangs gives the hung worlds as a running job's profile holds them.
func (v *View) Hangs() (hangs []profile.Hang) {
	for _, world := range v.Worlds {
		if !world.Hung {
			continue
		}
		hang := profile.Hang{Program: world.Program, Ranks: world.Ranks, Seconds: world.HungSeconds, Waiting: map[string]int{}}
		for _, group := range world.Now {
			if group.Activity == profile.InCall || group.Activity == profile.Polling {
				hang.Waiting[group.Call] += group.Count
			}
		}
		hangs = append(hangs, hang)
	}
	return hangs
}
