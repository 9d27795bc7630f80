package rundir

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"commprof/internal/disk"
)

// rootMode lets users pass through the root folder to their own jobs, and list nothing.
const rootMode = 0o711

// Prepare makes the root folder if need be, and refuses one that a user could change.
func Prepare(root string) error {
	if err := makeDirectory(root, rootMode); err != nil {
		return err
	}
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() || info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("%s must belong to root and be writable by no one else", root)
	}
	disk.Restrict(root, rootMode, func(name string) bool {
		_, isJob := jobNamed(root, name)
		return isJob
	})
	return nil
}

// makeDirectory sets the mode itself, because slurmstepd may run with any umask.
func makeDirectory(path string, mode fs.FileMode) error {
	err := os.Mkdir(path, mode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// letPass opens a folder of root's to one user, who may pass through it. Without access control lists, all users may.
func letPass(path string, uid uint32) error {
	type entry struct {
		Tag, Permissions uint16
		ID               uint32
	}
	const version, owner, user, group, mask, others = 2, 0x01, 0x02, 0x04, 0x10, 0x20 // from linux/posix_acl.h
	list, err := binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian,
		[]entry{{owner, 7, 0}, {user, 1, uid}, {group, 0, 0}, {mask, 1, 0}, {others, 0, 0}})
	if err != nil || unix.Setxattr(path, "system.posix_acl_access", list, 0) != nil {
		return os.Chmod(path, 0o711)
	}
	return nil
}
