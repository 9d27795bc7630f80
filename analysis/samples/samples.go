// Package samples tells on which lines a job's time went, from the profile's samples. Its seconds are those of threads. Its shares are
// of one state's time, so a share of the whole job is one of these times the ledger's share for that state.
package samples

import "commprof/profile"

// Breakdown is a part of the report's JSON. Its lists are bounded, and have the heaviest first.
type Breakdown struct {
	Tree []Node `json:"-"` // a root for each program
}

// Of gives empty lists for a profile without samples.
func Of(p *profile.Profile) Breakdown {
	s, _ := profile.Find[profile.Samples](p)
	return Breakdown{Tree: treeOf(stacksOf(s))}
}
