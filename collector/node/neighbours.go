package node

import (
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/prometheus/procfs"
)

// stepSocket is the name that every slurmstepd listens under: NODE_JOB.STEP, and perhaps a component.
var stepSocket = regexp.MustCompile(`^.+_(\d+)\.\d+(\.\d+)?$`)

// hasOtherJob sees jobs that are not profiled too, and asks nothing of Slurm.
func hasOtherJob(roots Roots, ownJob uint32) bool {
	root, err := procfs.NewFS(roots.Proc)
	if err != nil {
		return false
	}
	sockets, err := root.NetUNIX()
	if err != nil {
		return false
	}
	for _, socket := range sockets.Rows {
		if socket.Path == "" || socket.Path[0] != '/' {
			continue
		}
		match := stepSocket.FindStringSubmatch(filepath.Base(socket.Path))
		if match != nil && match[1] != strconv.FormatUint(uint64(ownJob), 10) {
			return true
		}
	}
	return false
}
