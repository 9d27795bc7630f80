package collector

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"commprof/collector/segment"
	"commprof/internal/profile"
)

// maxFiles bounds the open segments of one job. More wait their turn.
const maxFiles = 4096

// Ranks follows the segments in one folder, from the start of each rank to after its death.
type Ranks struct {
	directory string
	owner     uint32
	open      map[string]*rankFile
}

type rankFile struct {
	*segment.File
	name      string
	lastAlive time.Time
}

// Harvest is what dead ranks left. Their files stay until Discard, so a crash loses nothing.
type Harvest struct {
	*profile.Profile
	More  bool // the folder holds more than one harvest can take
	ranks *Ranks
	names []string
}

// WatchRanks starts to follow a folder whose segments belong to the given user.
func WatchRanks(directory string, owner uint32) *Ranks {
	return &Ranks{directory: directory, owner: owner, open: map[string]*rankFile{}}
}

// Harvest reads each world whose ranks here have all died. With final set, it reads everything.
func (r *Ranks) Harvest(node string, final bool) (*Harvest, error) {
	harvest := &Harvest{ranks: r}
	problems := &profile.Profile{}
	names, err := r.list()
	if err != nil {
		return nil, err
	}
	harvest.More = len(names) == maxFiles
	for _, name := range names {
		if gap, done := r.inspect(name, final); done {
			harvest.names = append(harvest.names, name)
			if gap != (profile.Gap{}) {
				problems.Gaps = append(problems.Gaps, gap)
			}
		}
	}

	parts := []*profile.Profile{problems}
	var decoder *segment.Decoder
	for _, file := range r.dead(final) {
		if decoder == nil {
			decoder = segment.NewDecoder()
		}
		harvest.names = append(harvest.names, file.name)
		if part, err := file.decode(decoder, node); err != nil {
			problems.Gaps = append(problems.Gaps, unreadable(err))
		} else {
			parts = append(parts, part)
		}
	}
	harvest.Profile = profile.Merge(parts...)
	return harvest, nil
}

func (r *Ranks) list() ([]string, error) {
	directory, err := os.Open(r.directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = directory.Close() }()
	names, err := directory.Readdirnames(maxFiles)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return names, err
}

// inspect opens a new segment. For any other file it says whether it is finished with, and what it tells.
func (r *Ranks) inspect(name string, final bool) (gap profile.Gap, done bool) {
	switch filepath.Ext(name) {
	case segment.SuffixRecording:
		if r.open[name] != nil || len(r.open) >= maxFiles {
			return gap, false
		}
		file, err := segment.Open(filepath.Join(r.directory, name), r.owner)
		if err != nil {
			return unreadable(err), true
		}
		r.open[name] = &rankFile{File: file, name: name}
		return gap, false
	case segment.SuffixStarting:
		return profile.Gap{
			What: "Processes that never got through MPI_Init", LostRanks: true,
			Why: "They failed or were killed while MPI was starting. The job's own output may say why.",
		}, final
	case segment.SuffixUnknownABI:
		return profile.Gap{
			What: "A program with an unknown MPI library",
			Why:  "It ran untouched. commprof knows Open MPI, MPICH and its relatives (Intel MPI, MVAPICH), and the MPI-5 standard ABI.",
		}, true
	case segment.SuffixNoSpace:
		return profile.Gap{
			What: "Ranks that had no room for their counters", LostRanks: true,
			Why: "They ran untouched. The node's memory file system was full, or the file size limit (ulimit -f) is under 3 MiB.",
		}, true
	case segment.SuffixExcluded:
		return profile.Gap{What: "A program on the exclusion list", Why: "It ran untouched, as the probe.exclude setting asks."}, true
	case segment.SuffixBypassed:
		return profile.Gap{
			What: "Calls that another tool took",
			Why: "Another MPI profiler is linked into the program, or preloaded ahead of commprof, and may send calls straight to the library. " +
				"Set LD_PRELOAD before the launcher or commprof run, and both will count.",
		}, true
	default:
		return gap, true
	}
}

func unreadable(err error) profile.Gap {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return profile.Gap{What: "Ranks whose counter file was unreadable", Why: fmt.Sprintf("The file was refused: %v.", err), LostRanks: true}
}

// dead returns the files of worlds with no living rank here, the latest to start first.
func (r *Ranks) dead(final bool) []*rankFile {
	type world struct {
		key  string
		size int32
	}
	now, living := time.Now(), map[world]bool{}
	var dead []*rankFile
	for _, file := range r.open {
		alive := file.Alive()
		if alive {
			file.lastAlive = now
			living[world{file.Header.WorldKey(), file.Header.Size}] = true
		}
		if final || !alive {
			dead = append(dead, file)
		}
	}
	dead = slices.DeleteFunc(dead, func(file *rankFile) bool {
		return !final && file.Header.Size > 1 && living[world{file.Header.WorldKey(), file.Header.Size}]
	})
	slices.SortFunc(dead, func(a, b *rankFile) int { return cmp.Compare(b.Header.StartWall, a.Header.StartWall) })
	return dead
}

func (f *rankFile) decode(decoder *segment.Decoder, node string) (*profile.Profile, error) {
	if err := f.Read(&decoder.Layout); err != nil {
		return nil, err
	}
	return decoder.Decode(node, f.lastAlive)
}

// Snapshot reads the ranks that are still running, as if they had just been killed.
func (r *Ranks) Snapshot(node string) *profile.Profile {
	decoder := segment.NewDecoder()
	var parts []*profile.Profile
	for _, file := range r.open {
		if part, err := file.decode(decoder, node); err == nil {
			parts = append(parts, part)
		}
	}
	return profile.Merge(parts...)
}

// Discard deletes the harvested files. A world's first rank goes last, so that
// after a crash half-way the rest still give the same start, and so the same part.
func (h *Harvest) Discard() error {
	for _, name := range h.names {
		if err := os.RemoveAll(filepath.Join(h.ranks.directory, name)); err != nil {
			return err
		}
		if file := h.ranks.open[name]; file != nil {
			_ = file.Close()
			delete(h.ranks.open, name)
		}
	}
	return nil
}

// Close releases the open segments.
func (r *Ranks) Close() {
	for _, file := range r.open {
		_ = file.Close()
	}
}
