package processes

import (
	"strconv"
	"syscall"

	"github.com/prometheus/procfs"
)

// SeeAll joins the group from which /proc hides no process, if it is mounted with hidepid and gid. Root is exempt only with the
// right to trace any process, which the collector's unit withholds.
func SeeAll() error {
	mounts, err := procfs.GetMounts()
	if err != nil {
		return err
	}
	groups, err := syscall.Getgroups()
	if err != nil {
		return err
	}
	for _, mount := range mounts {
		if group, err := strconv.Atoi(mount.SuperOptions["gid"]); err == nil && mount.MountPoint == "/proc" {
			return syscall.Setgroups(append(groups, group))
		}
	}
	return nil
}
