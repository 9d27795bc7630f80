package local

import (
	"commprof/profile"
	"commprof/profile/saved"
)

// Load is saved.Load.
func Load(path string) (*profile.Profile, error) { return saved.Load(path) }
