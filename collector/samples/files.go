package samples

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"commprof/profile"
)

const (
	mostDescriptors = 1024 // that are searched for files
	mostOpenFiles   = 32   // of one process, whose positions are followed
	rarestSearch    = 16   // looks between searches, for a process whose bytes go to sockets and pipes
)

// leastToDisk allows for whole pages going to a disk, so that a few bytes in a log count as more than they are.
const leastToDisk = 64 << 10

// The directions of a transfer.
const (
	reading = iota
	writing
)

// flow is bytes and calls in one direction.
type flow struct{ bytes, calls uint64 }

func (f flow) plus(other flow) flow { return flow{f.bytes + other.bytes, f.calls + other.calls} }

// take removes some bytes, and calls in proportion.
func (f *flow) take(bytes uint64) (taken flow) {
	if taken.bytes = min(bytes, f.bytes); taken.bytes > 0 {
		taken.calls = uint64(float64(f.calls)*float64(taken.bytes)/float64(f.bytes) + 0.5)
	}
	f.bytes, f.calls = f.bytes-taken.bytes, f.calls-min(f.calls, taken.calls)
	return taken
}

func transfersOf(direction int, f flow) profile.Transfers {
	if direction == reading {
		return profile.Transfers{Read: f.bytes, Reads: f.calls}
	}
	return profile.Transfers{Written: f.bytes, Writes: f.calls}
}

// openFile is a descriptor that leads to a file.
type openFile struct {
	descriptor      int
	path            string
	position, flags uint64
	moved           [2]uint64 // the bytes that it was given at the last reading
}

func (f *openFile) allows(direction int) bool {
	mode := f.flags & unix.O_ACCMODE
	return f.flags&unix.O_DIRECTORY == 0 && (mode == unix.O_RDWR || (mode == unix.O_WRONLY) == (direction == writing))
}

// files finds out where a process's bytes went. The kernel counts them only by thread, with those of pipes and sockets.
// So each file is given as many as its position has moved, and the rest go to the file that a sample last showed in such a call.
type files struct {
	open        []*openFile
	unexplained [2]flow
	toDisk      uint64 // of the unexplained bytes, those that the kernel says are bound for a disk
	isDirtying  bool   // a write may be under way, whose bytes are counted only at its end
	sighted     [2]sighting
	pause, due  int // looks between searches, and until the next
}

type sighting struct {
	path               string
	onFile, positional bool
	age                int // in searches
}

// isFile goes by the name, since asking a file system may hang.
func isFile(target []byte) bool {
	has := func(prefix string) bool { return bytes.HasPrefix(target, []byte(prefix)) }
	return has("/dev/shm/") || has("/") && !has("/dev/") && !has("/proc/") && !has("/sys/") && !has("/memfd:")
}

func pathOf(target []byte) string { return strings.TrimSuffix(string(target), " (deleted)") }

// sight notes a call that a thread was seen in.
func (f *files) sight(seen call, path string, onFile bool) {
	direction := reading
	if seen == writeCall || seen == writeAtCall {
		direction = writing
	}
	if seen >= readCall {
		f.sighted[direction] = sighting{path: path, onFile: onFile, positional: seen >= readAtCall}
	}
	if onFile && f.find(path) == nil {
		f.due = 0
	}
}

func (f *files) find(path string) *openFile {
	for _, file := range f.open {
		if file.path == path {
			return file
		}
	}
	return nil
}

// holds reports whether a descriptor led to a file at the last reading.
func (f *files) holds(descriptor uint64, path string) bool {
	return slices.ContainsFunc(f.open, func(file *openFile) bool { return uint64(file.descriptor) == descriptor && file.path == path })
}

// isSynced reports whether the file was opened so that each write waits for the disk.
func (f *files) isSynced(path string) bool {
	file := f.find(path)
	return file != nil && file.flags&unix.O_DSYNC != 0
}

// explain hands the bytes that have moved since the last look to their files.
func (f *files) explain(folder procFile, buffer []byte, book func(path string, direction int, moved flow)) {
	if f.isDirtying || min(f.toDisk, f.unexplained[writing].bytes) >= leastToDisk {
		f.due = 0 // a file that is written in one call is not open for long
	} else if f.unexplained[reading].bytes+f.unexplained[writing].bytes == 0 {
		return
	}
	const fewBytes = 4096 // as of MPI's own signalling
	if f.due > 1 && f.unexplained[reading].bytes+f.unexplained[writing].bytes < fewBytes && f.toDisk == 0 {
		f.due--
		return
	}
	explained := false
	give := func(path string, direction int, bytes uint64) uint64 {
		moved := f.unexplained[direction].take(bytes)
		if moved.bytes > 0 {
			book(path, direction, moved)
			explained = true
		}
		if direction == writing && moved.bytes > 0 {
			const fewCalls = 3
			if f.toDisk -= min(f.toDisk, moved.bytes); moved.calls > fewCalls || f.toDisk < leastToDisk {
				f.toDisk = 0 // the kernel counts by whole pages, so what is left may be this file's too
			}
		}
		return moved.bytes
	}
	closed := f.follow(f.open, folder, buffer, give)
	if f.due--; f.due > 0 && len(closed) == 0 {
		return
	}
	explained = false
	if f.unexplained[reading].bytes+f.unexplained[writing].bytes > 0 || f.isDirtying {
		f.follow(f.search(folder, buffer), folder, buffer, give)
		f.guess(closed, give)
	}
	if f.pause = min(2*f.pause+1, rarestSearch); explained {
		f.pause = 0
	}
	if f.due, f.unexplained = f.pause, [2]flow{}; !f.isDirtying {
		f.toDisk = 0
	}
}

// follow reads the files' positions, and drops and returns those that have been closed.
func (f *files) follow(list []*openFile, folder procFile, buffer []byte, give func(string, int, uint64) uint64) (closed []*openFile) {
	kept := f.open[: len(f.open)-len(list) : len(f.open)-len(list)]
	for _, file := range list {
		name := strconv.Itoa(file.descriptor)
		if pathOf(folder.link("fd/"+name, buffer)) != file.path {
			closed = append(closed, file)
			continue
		}
		info, before := folder.readFile("fdinfo/"+name, buffer), file.position
		isNew := file.flags == 0
		file.position, file.flags = numberAfter(info, "pos:"), numberAfter(info, "flags:")|unix.O_CLOEXEC
		if isNew && file.flags&unix.O_APPEND != 0 {
			before = file.position - min(file.position, f.toDisk) // the rest was there already
		}
		if file.position < before && !file.allows(reading) {
			before = 0 // it is being written anew
		}
		advance := file.position - min(before, file.position)
		if file.moved = [2]uint64{}; file.allows(writing) {
			file.moved[writing] = give(file.path, writing, advance)
		}
		if file.moved[writing] == 0 && file.allows(reading) {
			file.moved[reading] = give(file.path, reading, advance)
		}
		kept = append(kept, file)
	}
	f.open = kept
	return closed
}

// search adds the files that are new to the end of the list, and returns them.
func (f *files) search(folder procFile, buffer []byte) []*openFile {
	known, count := map[int]bool{}, len(f.open)
	for _, file := range f.open {
		known[file.descriptor] = true
	}
	for _, descriptor := range folder.list("fd", mostDescriptors) {
		if known[descriptor] || len(f.open) == mostOpenFiles {
			continue
		}
		if target := folder.link("fd/"+strconv.Itoa(descriptor), buffer); isFile(target) {
			f.open = append(f.open, &openFile{descriptor: descriptor, path: pathOf(target)})
		}
	}
	return f.open[count:]
}

// guess is for the bytes that no position shows: those of pread and pwrite, and those of files that have been closed.
func (f *files) guess(closed []*openFile, give func(string, int, uint64) uint64) {
	const oldest = 16
	for direction := range f.sighted {
		seen := &f.sighted[direction]
		for _, file := range closed {
			most := file.moved[direction] // at the rate that it had
			if file.allows(direction) && seen.onFile && seen.age < oldest && (seen.path == file.path || seen.path == "") {
				most = f.unexplained[direction].bytes
			} else if direction == writing && file.allows(writing) && f.toDisk >= leastToDisk {
				most = max(most, f.toDisk)
			}
			give(file.path, direction, most)
		}
		switch isOpen := f.find(seen.path) != nil; {
		case isOpen && seen.positional:
			give(seen.path, direction, f.unexplained[direction].bytes)
		case !isOpen && seen.onFile && seen.age < oldest:
			give("", direction, f.unexplained[direction].bytes) // files that are open only for a moment
			seen.age++
		}
	}
	if f.toDisk >= leastToDisk {
		give(f.onlyWritten(), writing, f.toDisk)
	}
}

// onlyWritten is the path of the one open file that can have taken bytes without showing it, if there is just one.
func (f *files) onlyWritten() (path string) {
	for _, file := range f.open {
		isOwn := file.descriptor > unix.Stderr && !strings.HasPrefix(file.path, "/dev/")
		if isOwn && file.allows(writing) && file.moved[writing] == 0 {
			if path != "" {
				return ""
			}
			path = file.path
		}
	}
	return path
}
