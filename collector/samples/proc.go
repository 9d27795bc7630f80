package samples

import (
	"bytes"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"commprof/collector/perf"
)

// procFile is an open file or folder of /proc. It stays with its process, whoever gets that id later. These files are read many
// times a second, so they are parsed by hand and kept from Go's poller. The zero value is closed.
type procFile struct{ fd int }

func openProc(path string) procFile { return procFile{unix.AT_FDCWD}.open(path) }

func (f procFile) isOpen() bool { return f.fd != 0 }

func (f procFile) open(name string) procFile {
	fd, _ := unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return procFile{max(fd, 0)}
}

func (f *procFile) close() {
	if f.isOpen() {
		_, f.fd = unix.Close(f.fd), 0
	}
}

// read gives nothing once the process has gone.
func (f procFile) read(buffer []byte) []byte {
	length, _ := f.ReadAt(buffer, 0)
	return buffer[:length]
}

// glance is read for a file that never blocks. It goes past Go's scheduler, which would wake a thread of its own for a system call.
func (f procFile) glance(buffer []byte) []byte {
	if !f.isOpen() {
		return nil
	}
	length, _, failure := unix.RawSyscall6(unix.SYS_PREAD64,
		uintptr(f.fd), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0, 0, 0)
	if failure != 0 {
		return nil
	}
	return buffer[:length]
}

// ReadAt is for a process's memory too.
func (f procFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if !f.isOpen() {
		return 0, unix.EBADF
	}
	length, err := unix.Pread(f.fd, buffer, offset)
	if err == nil && length < len(buffer) {
		err = unix.EIO
	}
	return max(length, 0), err
}

func (f procFile) readFile(name string, buffer []byte) []byte {
	file := f.open(name)
	defer file.close()
	return file.read(buffer)
}

// readAll is for a file that may be longer than a page.
func (f procFile) readAll(name string, most int) (content []byte) {
	file := f.open(name)
	defer file.close()
	var page [4096]byte
	for file.isOpen() && len(content) < most {
		length, _ := unix.Read(file.fd, page[:])
		if length <= 0 {
			break
		}
		content = append(content, page[:length]...)
	}
	return content
}

func (f procFile) link(name string, buffer []byte) []byte {
	length, _ := unix.Readlinkat(f.fd, name, buffer)
	return buffer[:max(length, 0)]
}

// list returns the numbers in a folder of threads or of descriptors.
func (f procFile) list(name string, most int) (numbers []int) {
	folder := f.open(name)
	defer folder.close()
	var entries [4096]byte
	for folder.isOpen() && len(numbers) < most {
		length, _ := unix.ReadDirent(folder.fd, entries[:])
		if length <= 0 {
			break
		}
		_, _, names := unix.ParseDirent(entries[:length], most-len(numbers), nil)
		for _, name := range names {
			number, _ := strconv.Atoi(name)
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (f procFile) ownerOf(name string) (uid uint32, isKnown bool) {
	var info unix.Stat_t
	err := unix.Fstatat(f.fd, name, &info, 0)
	return info.Uid, f.isOpen() && err == nil
}

// numbersIn fills a list from a text's words, of which those that are no numbers count as 0. It returns how many there were.
func numbersIn(text []byte, numbers []uint64) (count int) {
	for word := range bytes.FieldsSeq(text) {
		if count == len(numbers) {
			break
		}
		if numbers[count] = 0; word[0] >= '0' && word[0] <= '9' {
			numbers[count], _ = strconv.ParseUint(unsafe.String(&word[0], len(word)), 0, 64)
		}
		count++
	}
	return count
}

// numberAfter finds a line such as "VmHWM:  1024 kB" by its start.
func numberAfter(text []byte, label string) uint64 {
	var number [1]uint64
	_, rest, _ := bytes.Cut(text, []byte(label))
	numbersIn(rest, number[:])
	return number[0]
}

// tick is the unit of times in a stat file.
const tick = 10 * time.Millisecond

// status is what proc_pid_stat(5) says of a process.
type status struct {
	state                    byte
	parent, threads          int
	cpu, system, childrenCPU time.Duration // the last is of those that it has waited for
	started                  time.Duration
	memory                   [3]uint64 // minor and major faults and resident pages, which change whenever its memory does
	layout                   [3]uint64 // of its code and its stack, which changes when it runs another program
}

func parseStatus(text []byte) (s status, name []byte, ok bool) {
	opening, closing := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	var field [29]uint64 // numbered as in the manual
	if opening < 0 || closing < opening || numbersIn(text[closing+1:], field[3:]) < len(field)-3 {
		return s, nil, false
	}
	ticks := func(count uint64) time.Duration { return time.Duration(count) * tick }
	return status{
		state: text[closing+2], parent: int(field[4]), threads: int(field[20]), started: ticks(field[22]),
		cpu: ticks(field[14] + field[15]), system: ticks(field[15]), childrenCPU: ticks(field[16] + field[17]),
		memory: [3]uint64{field[10], field[12], field[24]}, layout: [3]uint64(field[26:]),
	}, text[opening+1 : closing], true
}

func clock(id int32) time.Duration {
	var now unix.Timespec
	_, _, _ = unix.RawSyscall(unix.SYS_CLOCK_GETTIME, uintptr(id), uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}

// sinceBoot is the time by which this package goes, as /proc and the samples do.
func sinceBoot() time.Duration { return clock(perf.Clock) }
