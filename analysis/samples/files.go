package samples

import (
	"regexp"
	"slices"

	"commprof/profile"
)

// Use is some reading and writing through system calls. The kernel counts bytes and calls only by process, so a file's are estimates.
type Use struct {
	BytesRead    uint64  `json:"bytes_read"`
	BytesWritten uint64  `json:"bytes_written"`
	Reads        uint64  `json:"reads"`
	Writes       uint64  `json:"writes"`
	Seconds      float64 `json:"seconds"`
	SyncSeconds  float64 `json:"sync_seconds"` // within Seconds, in which the program had asked to wait for the disk
}

// File is what all processes did with one file, or with several like ones.
type File struct {
	Path  string `json:"path"`
	Count int    `json:"-"` // of files; see Alike
	Use
	HasSmallWrites bool `json:"small_writes"`
	IsSynced       bool `json:"synced"` // most of its time was spent so
}

// IO is all of a job's input and output.
type IO struct {
	POSIX   Use    `json:"posix"` // on all files, listed or not, and beneath MPI-IO too
	Unnamed Use    `json:"-"`     // within POSIX
	MPI     *MPIIO `json:"mpi"`   // null if there were no such calls
}

// MPIIO sums the calls on MPI's files, which are counted exactly.
type MPIIO struct {
	Calls        uint64  `json:"calls"`
	BytesRead    *uint64 `json:"bytes_read"` // null in a profile from a probe that did not count them
	BytesWritten uint64  `json:"bytes_written"`
	Seconds      float64 `json:"seconds"`
}

// Writes are small if there are ManyWrites of them, of less than a page on average.
const (
	ManyWrites = 100
	SmallWrite = 4096
)

func (u *Use) add(more Use) {
	*u = Use{
		u.BytesRead + more.BytesRead, u.BytesWritten + more.BytesWritten, u.Reads + more.Reads, u.Writes + more.Writes,
		u.Seconds + more.Seconds, u.SyncSeconds + more.SyncSeconds,
	}
}

func useOf(f profile.File) Use {
	return Use{f.Read, f.Written, f.Reads, f.Writes, f.Seconds, min(f.SyncSeconds, f.Seconds)}
}

func fileOf(path string, count int, use Use) File {
	return File{
		Path: path, Count: count, Use: use, IsSynced: use.SyncSeconds > use.Seconds/2,
		HasSmallWrites: use.Writes >= ManyWrites && use.BytesWritten/use.Writes < SmallWrite,
	}
}

// filesOf keeps the section's order among files that no sample fell in.
func filesOf(files []profile.File) []File {
	named := slices.DeleteFunc(slices.Clone(files), func(f profile.File) bool { return f.Path == "" })
	return longestFirst(listOf(named, profile.MostFiles, func(f profile.File) File { return fileOf(f.Path, 1, useOf(f)) }))
}

func longestFirst(files []File) []File {
	return heaviestFirst(files, func(f File) float64 { return f.Seconds })
}

var number = regexp.MustCompile(`[0-9]+`)

// Alike joins three or more files whose paths differ only in their numbers. A * stands for each number that differs.
func Alike(files []File) (joined []File) {
	const fewest = 3
	shapeOf := func(f File) string { return number.ReplaceAllString(f.Path, "0") }
	shapes := map[string][]File{}
	for _, f := range files {
		shapes[shapeOf(f)] = append(shapes[shapeOf(f)], f)
	}
	for _, f := range files {
		if like := shapes[shapeOf(f)]; len(like) < fewest {
			joined = append(joined, f)
		} else if like[0].Path == f.Path {
			joined = append(joined, join(like))
		}
	}
	return longestFirst(joined)
}

func join(like []File) File {
	var use Use
	numbers := number.FindAllString(like[0].Path, -1)
	for _, f := range like {
		use.add(f.Use)
		for i, its := range number.FindAllString(f.Path, -1) {
			if its != numbers[i] {
				numbers[i] = "*"
			}
		}
	}
	next := -1
	return fileOf(number.ReplaceAllStringFunc(like[0].Path, func(string) string { next++; return numbers[next] }), len(like), use)
}

func ioOf(files []profile.File, worlds []*profile.World) *IO {
	var all IO
	for _, f := range files {
		if all.POSIX.add(useOf(f)); f.Path == "" {
			all.Unnamed.add(useOf(f))
		}
	}
	var calls MPIIO
	var reads, read uint64
	for _, world := range worlds {
		for _, cell := range world.Cells {
			if cell.Family == profile.FamilyIO {
				calls = MPIIO{calls.Calls + cell.Count, nil, calls.BytesWritten + cell.Bytes, calls.Seconds + cell.Time.Seconds()}
			}
			if profile.TraitsOf(cell.Call).ReadsFile {
				reads, read = reads+cell.Count, read+cell.Read
			}
		}
	}
	if reads == 0 || read > 0 {
		calls.BytesRead = &read
	}
	if calls.Calls > 0 {
		all.MPI = &calls
	}
	return &all
}
