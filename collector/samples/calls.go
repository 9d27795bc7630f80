package samples

import (
	"strings"

	"golang.org/x/sys/unix"
)

// call is what a system call is for.
type call uint8

const (
	otherCall call = iota
	childCall      // waits for a child to end
	sleepCall      // waits for a time to pass
	lockCall       // waits for another thread
	pollCall       // waits for as many descriptors as one of its arguments says
	pathCall       // this and those below are I/O, if they are on a file
	fileCall       // its first argument is a descriptor, as is that of the rest
	syncCall
	readCall
	writeCall
	readAtCall // leaves the file's position alone
	writeAtCall
)

func (c call) isIO() bool          { return c >= pathCall }
func (c call) hasDescriptor() bool { return c >= fileCall }

// callTable knows a blocked call by its number. A sample in the kernel has lost that, and shows only the C library's function.
type callTable struct {
	byNumber map[uint64]call
	byName   map[string]call
}

type callRow struct {
	call    call
	names   string
	numbers []uint64
}

func newCallTable() callTable {
	table := callTable{map[uint64]call{}, map[string]call{}}
	for _, row := range append(olderCalls(), []callRow{
		{childCall, "", []uint64{unix.SYS_WAIT4, unix.SYS_WAITID}},
		{sleepCall, "", []uint64{unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP}},
		{lockCall, "", []uint64{unix.SYS_FUTEX}},
		{pollCall, "", []uint64{unix.SYS_PSELECT6}},
		{pathCall, "open openat creat stat lstat fstatat xstat lxstat fxstatat statx", nil},
		{pathCall, "access unlink unlinkat rename mkdir rmdir sync msync", []uint64{
			unix.SYS_OPENAT, unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT2, unix.SYS_MKDIRAT, unix.SYS_SYNC,
			unix.SYS_MSYNC, unix.SYS_IO_GETEVENTS, unix.SYS_TRUNCATE, unix.SYS_READLINKAT,
		}},
		{fileCall, "close lseek fstat ftruncate fallocate posix_fallocate getdents flock copy_file_range sendfile", []uint64{
			unix.SYS_CLOSE, unix.SYS_FSTAT, unix.SYS_FTRUNCATE, unix.SYS_FALLOCATE, unix.SYS_GETDENTS64, unix.SYS_FLOCK, unix.SYS_FCNTL,
			unix.SYS_COPY_FILE_RANGE, unix.SYS_SENDFILE,
		}},
		{syncCall, "fsync fdatasync syncfs sync_file_range", []uint64{unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_SYNCFS}},
		{readCall, "read readv", []uint64{unix.SYS_READ, unix.SYS_READV}},
		{writeCall, "write writev", []uint64{unix.SYS_WRITE, unix.SYS_WRITEV}},
		{readAtCall, "pread preadv", []uint64{unix.SYS_PREAD64, unix.SYS_PREADV, unix.SYS_PREADV2}},
		{writeAtCall, "pwrite pwritev", []uint64{unix.SYS_PWRITE64, unix.SYS_PWRITEV, unix.SYS_PWRITEV2}},
	}...) {
		for _, number := range row.numbers {
			table.byNumber[number] = row.call
		}
		for name := range strings.FieldsSeq(row.names) {
			table.byName[name] = row.call
		}
	}
	return table
}

// named allows for the C library's own spellings, such as __libc_pwrite64 and __read_nocancel.
func (t callTable) named(symbol string) call {
	name, _, _ := strings.Cut(strings.TrimLeft(symbol, "_"), "@")
	name = strings.TrimLeft(strings.TrimPrefix(name, "GI_"), "_")
	return t.byName[strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, "libc_"), "_nocancel"), "64")]
}
