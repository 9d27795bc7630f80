package rundir

import (
	"encoding/json"
	"os"

	"golang.org/x/sys/unix"

	"commprof/profile"
)

const readOnlyNote = "read-only"

// IsReadOnly reports whether the folder's file system has stopped taking writes.
func (j Job) IsReadOnly() bool {
	var info unix.Statfs_t
	return unix.Statfs(j.path(), &info) == nil && info.Flags&unix.ST_RDONLY != 0
}

// ReadOnlyFault is what a collector saw when a job's folder was read-only.
type ReadOnlyFault struct {
	Latest     profile.Step `json:"latest"`
	WasRunning bool         `json:"was_running"` // else the job may have ended before the fault
}

// NoteFault leaves it for the next collector. That fails while the fault lasts.
func (j Job) NoteFault(fault ReadOnlyFault) error {
	data, err := json.Marshal(fault)
	if err != nil {
		return err
	}
	return os.WriteFile(j.path(readOnlyNote), data, 0o600)
}

// NotedFault returns what NoteFault left, or nil.
func (j Job) NotedFault() (fault *ReadOnlyFault) {
	if data, err := os.ReadFile(j.path(readOnlyNote)); err != nil || json.Unmarshal(data, &fault) != nil {
		return nil
	}
	return fault
}
