package summary

import (
	"commprof/analysis/ledger"
	"commprof/profile"
)

// PausesDiffer has moved to the ledger.
func PausesDiffer(world *profile.World) bool { return ledger.PausesDiffer(world) }
