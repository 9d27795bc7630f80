package collector

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
	"commprof/probe/segment"
	"commprof/profile"
)

func sibling(name, suffix string) string {
	return strings.TrimSuffix(name, filepath.Ext(name)) + suffix
}

// isOrphan reports whether a trace has lost its segment. It looks in the order in which a segment is renamed.
func (r *Ranks) isOrphan(name string) bool {
	for _, suffix := range []string{segment.SuffixStarting, segment.SuffixRecording} {
		var info unix.Statx_t
		if !errors.Is(unix.Statx(int(r.folder.Fd()), sibling(name, suffix), unix.AT_SYMLINK_NOFOLLOW|unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE, &info), unix.ENOENT) {
			return false
		}
	}
	return true
}

// addTrace comes after any lightening, which would drop the trace.
func (r *Ranks) addTrace(part *profile.Profile, file *rankFile, decoder *segment.Decoder) {
	decoder.AddTrace(part, r.mostTrace, func() (*os.File, error) {
		return rundir.OpenOwned(r.folder, sibling(file.name, segment.SuffixTrace), r.owner, unix.S_IFREG)
	})
}

// traceBudget bounds what a job's programs send. The database holds it all until the job ends, so a node also
// stops once all nodes together, if they are like it, have sent twice what the server will keep.
type traceBudget struct{ own, everyNode profile.TraceRoom }

func newTraceBudget(programLimit int64) traceBudget {
	room := profile.RoomForJob(programLimit)
	return traceBudget{own: room, everyNode: 2 * room}
}

func (b *traceBudget) admit(world *profile.World) *profile.Profile {
	if b.everyNode <= 0 {
		b.own = 0
	}
	part := b.own.Admit(&profile.Profile{Worlds: []*profile.World{world}})
	// A larger one may be one of a program's many harvests, and few nodes can have such a share.
	if size := part.TraceBytes(); size < heaviestHarvest/2 {
		b.everyNode -= profile.TraceRoom(size * int64(world.Size) / int64(len(world.Ranks)))
	}
	return part
}
