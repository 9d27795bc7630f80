package ranks

import (
	"context"
	"maps"
	"slices"
	"time"

	"commprof/collector/symbols"
	"commprof/profile"
	"commprof/profile/withhold"
)

// mostPaths bounds the files that are looked for at once. The names of any more are withheld.
const mostPaths = 4096

// filter is the only way by which worlds leave this source.
type filter struct {
	withhold.Filter
	helper symbols.Helper  // of the latest step
	files  map[string]bool // as snapshots found them
}

// ended looks for the files anew, as the program may have made some.
func (f *filter) ended(ctx context.Context, helper symbols.Helper, worlds []*profile.World) {
	const patience = 10 * time.Second
	if len(worlds) == 0 {
		return
	}
	files := helper.Exist(ctx, unknownPaths(worlds, nil), patience)
	for i, world := range worlds {
		worlds[i] = f.World(world, files)
	}
	clear(f.files)
}

// running looks for each file once, and briefly, as the job's sampling waits for it.
func (f *filter) running(worlds []*profile.World) {
	const patience = 2 * time.Second
	maps.Copy(f.files, f.helper.Exist(context.Background(), unknownPaths(worlds, f.files), patience))
	for _, world := range worlds {
		*world = *f.World(world, f.files)
	}
}

func unknownPaths(worlds []*profile.World, known map[string]bool) []string {
	unknown := map[string]bool{}
	for _, world := range worlds {
		for _, path := range withhold.Paths(world) {
			if _, isKnown := known[path]; !isKnown && len(known)+len(unknown) < mostPaths {
				unknown[path] = true
			}
		}
	}
	return slices.Collect(maps.Keys(unknown))
}
