package samples

import "golang.org/x/sys/unix"

func olderCalls() []callRow {
	return []callRow{{syncCall, "", []uint64{unix.SYS_SYNC_FILE_RANGE}}, {pathCall, "", []uint64{unix.SYS_FSTATAT, unix.SYS_RENAMEAT}}}
}
