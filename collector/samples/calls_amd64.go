package samples

import "golang.org/x/sys/unix"

// olderCalls are those that newer architectures lack, or have under another name.
func olderCalls() []callRow {
	return []callRow{
		{pollCall, "", []uint64{unix.SYS_SELECT}},
		{syncCall, "", []uint64{unix.SYS_SYNC_FILE_RANGE}},
		{pathCall, "", []uint64{
			unix.SYS_OPEN, unix.SYS_CREAT, unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_NEWFSTATAT, unix.SYS_ACCESS, unix.SYS_UNLINK,
			unix.SYS_RENAME, unix.SYS_RENAMEAT, unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_READLINK,
		}},
	}
}
