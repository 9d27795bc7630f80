package ranks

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
func (r *Source) isOrphan(name string) bool {
	for _, suffix := range []string{segment.SuffixStarting, segment.SuffixRecording} {
		if _, err := rundir.Describe(int(r.folder.Fd()), sibling(name, suffix)); !errors.Is(err, unix.ENOENT) {
			return false
		}
	}
	return true
}

// addTrace comes after any lightening, which would drop the trace.
func (r *Source) addTrace(part *profile.Profile, file *rankFile, decoder *segment.Decoder) {
	decoder.AddTrace(part, r.mostTrace, func() (*os.File, error) {
		return rundir.OpenOwned(r.folder, sibling(file.name, segment.SuffixTrace), r.owner, unix.S_IFREG)
	})
}
