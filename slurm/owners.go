package slurm

import (
	"context"
	"maps"
	"slices"
	"strings"

	"commprof/internal/passwd"
	"commprof/profile"
)

// spellOwners gives names their case back. Accounting has "ann" for "Ann", and "ann" may be someone else, with another mailbox.
func spellOwners(ctx context.Context, runs map[uint32][]profile.Job) {
	uids := map[uint32]bool{}
	for _, jobs := range runs {
		for _, job := range jobs {
			uids[job.UID] = true
		}
	}
	names := passwd.Names(ctx, slices.Collect(maps.Keys(uids)))
	for _, jobs := range runs {
		for i, job := range jobs {
			if strings.EqualFold(names[job.UID], job.User) {
				jobs[i].User = names[job.UID]
			}
		}
	}
}
