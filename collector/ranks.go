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

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
	"commprof/collector/timeline"
	"commprof/probe/segment"
	"commprof/profile"
)

// maxFiles bounds the files of one job that are looked at in one go. More wait their turn.
const maxFiles = rundir.MaxFiles

// Ranks follows the segments in one folder, from the start of each rank to after its death.
type Ranks struct {
	directory string
	owner     uint32
	folder    *os.File // as of the last harvest
	most      int      // segments at once
	mostTrace int64    // bytes of one rank
	viewer    *segment.Viewer
	open      map[string]*rankFile
	named     map[string]bool // programs, by their markers
	sampleDue time.Time
	live      segment.Live // a buffer
}

type rankFile struct {
	*segment.File
	name           string
	lastAlive      time.Time
	surveyDue      time.Time
	died           bool
	watched        bool // it was sampled while it ran
	inMPI          timeline.Series
	began, counted time.Time
	marks          [2]segment.Progress // at the last two pulses
}

// worldName is shared by the ranks of one world.
type worldName struct {
	key  string
	size int32
}

func (f *rankFile) world() worldName { return worldName{f.Header.WorldKey(), f.Header.Size} }

// Harvest is what dead ranks left. Their files stay until Discard, so a crash loses nothing.
type Harvest struct {
	Finds []Find
	More  bool // the folder holds more than one harvest can take
	ranks *Ranks
	names []string
}

// Find is what one file held, and when it was made.
type Find struct {
	*profile.Profile
	At time.Time
}

// Merged joins the finds.
func (h *Harvest) Merged() *profile.Profile {
	parts := make([]*profile.Profile, len(h.Finds))
	for i, find := range h.Finds {
		parts[i] = find.Profile
	}
	return profile.Merge(parts...)
}

// WatchRanks starts to follow a folder whose segments belong to the given user.
func WatchRanks(directory string, owner uint32) *Ranks {
	return &Ranks{directory: directory, owner: owner, most: maxFiles, mostTrace: segment.MostTraceBytes, open: map[string]*rankFile{}, named: map[string]bool{}}
}

// Harvest reads each world whose ranks here have all died. With final set, it reads everything.
func (r *Ranks) Harvest(node string, final bool) (*Harvest, error) {
	harvest := &Harvest{ranks: r}
	names, err := r.list()
	if errors.Is(err, rundir.ErrForeign) {
		harvest.Finds = append(harvest.Finds, Find{&profile.Profile{Gaps: []profile.Gap{unreadable(err)}}, time.Now()})
	} else if err != nil {
		return nil, err
	}
	harvest.More = len(names) == maxFiles
	for _, name := range names {
		if filepath.Ext(name) == segment.SuffixTrace {
			if r.isOrphan(name) {
				harvest.names = append(harvest.names, name)
			}
			continue
		}
		gap, done, err := r.inspect(name, final)
		if err != nil {
			return nil, err
		}
		if harvest.More = harvest.More || !done && final && r.open[name] == nil; done {
			harvest.names = append(harvest.names, name)
			if gap != (profile.Gap{}) {
				harvest.Finds = append(harvest.Finds, Find{&profile.Profile{Gaps: []profile.Gap{gap}}, r.lastWritten(name)})
			}
		}
	}

	var decoder *segment.Decoder
	var held int64
	for _, file := range r.dead(final) {
		if held > heaviestHarvest { // which one more rank may pass by its whole trace
			harvest.More = true
			break
		}
		if decoder == nil {
			decoder = segment.NewDecoder()
		}
		harvest.names = append(harvest.names, file.name)
		part, err := r.decode(file, decoder, node)
		if err != nil {
			part = &profile.Profile{Gaps: []profile.Gap{unreadable(err)}}
		} else {
			r.addTrace(part, file, decoder)
			held += weight(part)
		}
		harvest.Finds = append(harvest.Finds, Find{part, time.Unix(0, file.Header.StartWall)})
	}
	return harvest, nil
}

func (r *Ranks) lastWritten(name string) time.Time {
	var info unix.Statx_t
	if unix.Statx(int(r.folder.Fd()), name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_STATX_DONT_SYNC, unix.STATX_MTIME, &info) != nil {
		return time.Now()
	}
	const coarseness = 10 * time.Millisecond // file times lag the clock by up to a tick
	return time.Unix(info.Mtime.Sec, int64(info.Mtime.Nsec)).Add(coarseness)
}

func (r *Ranks) list() ([]string, error) {
	directory, err := rundir.OpenFolder(r.directory, r.owner)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	_ = r.folder.Close()
	r.folder = directory
	names, err := directory.Readdirnames(maxFiles)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return names, err
}

// inspect opens a new segment. For any other file it says whether it is finished with, and what it tells.
func (r *Ranks) inspect(name string, final bool) (gap profile.Gap, done bool, err error) {
	if filepath.Ext(name) != segment.SuffixRecording {
		gap, done = r.marker(name, final)
		return gap, done, nil
	}
	if file := r.open[name]; file != nil {
		return gap, false, nil
	}
	file, err := r.openSegment(name)
	switch {
	case errors.Is(err, unix.EMFILE), errors.Is(err, unix.ENFILE), errors.Is(err, unix.ENOMEM):
		return gap, false, err // no fault of the file's
	case err != nil:
		return unreadable(err), true, nil
	case len(r.open) >= r.most:
		alive := file.Alive()
		_ = file.Close()
		if alive && !final && r.most < maxFiles && r.allAlive() {
			return overQuota(), true, nil
		}
		return gap, false, nil // it waits its turn
	}
	// Its own word is taken for when it began, within reason.
	now := time.Now()
	began := later(file.Header.Began(), now.AddDate(-1, 0, 0))
	if began.After(now) {
		began = now
	}
	r.open[name], r.sampleDue = &rankFile{File: file, name: name, began: began}, time.Time{}
	return gap, false, nil
}

// allAlive is false while a harvest could still make room.
func (r *Ranks) allAlive() bool {
	for _, file := range r.open {
		if file.died || file.lastAlive.IsZero() {
			return false
		}
	}
	return true
}

func (r *Ranks) openSegment(name string) (*segment.File, error) {
	file, err := rundir.OpenOwned(r.folder, name, r.owner, unix.S_IFREG)
	if err != nil {
		return nil, err
	}
	return segment.Open(file, r.owner)
}

// dead returns the files of worlds with no living rank here, the latest to start first.
func (r *Ranks) dead(final bool) []*rankFile {
	now, living := time.Now(), map[worldName]bool{}
	var dead []*rankFile
	for _, file := range r.open {
		if file.died = file.died || !file.Alive(); !file.died {
			file.lastAlive = now
		}
		if final || file.died {
			dead = append(dead, file)
		}
	}
	if len(dead) == 0 {
		return nil
	}
	for _, file := range r.open {
		if !file.died {
			living[file.world()] = true
		}
	}
	dead = slices.DeleteFunc(dead, func(file *rankFile) bool {
		return !final && file.Header.Size > 1 && living[file.world()]
	})
	slices.SortFunc(dead, func(a, b *rankFile) int { return cmp.Compare(b.Header.StartWall, a.Header.StartWall) })
	return dead
}

func (r *Ranks) decode(file *rankFile, decoder *segment.Decoder, node string) (part *profile.Profile, err error) {
	defer func() {
		if recover() != nil {
			part, err = nil, errors.New("malformed")
		}
	}()
	if file.Grown() {
		return nil, errors.New("too large for a segment")
	}
	if err := file.Read(&decoder.Layout); err != nil {
		return nil, err
	}
	if part, err = decoder.Decode(node, file.lastAlive); err != nil {
		return nil, err
	}
	rank := &part.Worlds[0].Ranks[0]
	rank.Timeline = file.timeline(&r.live, *rank)
	return lighten(part, heaviestRank), nil
}

// Snapshot reads the ranks that are still running, as if they had just been killed.
func (r *Ranks) Snapshot(node string) *profile.Profile {
	decoder := segment.NewDecoder()
	var parts []*profile.Profile
	var held int64
	for _, file := range r.open {
		if !file.died && file.Alive() {
			file.lastAlive = time.Now()
		}
		if part, err := r.decode(file, decoder, node); err == nil && held < 2*heaviestHarvest {
			part = lighten(part, heaviestHarvest-held)
			parts, held = append(parts, part), held+weight(part)
		}
	}
	return profile.Merge(parts...)
}

// Discard deletes the harvested files. A world's first rank goes last, so that
// after a crash half-way the rest still give the same start, and so the same part.
func (h *Harvest) Discard() error {
	r := h.ranks
	// What a user's folders still hold after this goes next time, or with the job's own.
	shredder, progress := rundir.Shredder{Owner: r.owner, Left: 4 * maxFiles}, false
	for _, name := range h.names {
		file := r.open[name]
		gone := shredder.Remove(r.folder, name)
		if file == nil {
			progress = progress || gone
			continue
		}
		if !gone && file.IsAt(r.folder, name) {
			return fmt.Errorf("cannot delete a segment in %s: %w", r.directory, shredder.Err)
		}
		shredder.Remove(r.folder, sibling(name, segment.SuffixTrace))
		_ = file.Close()
		delete(r.open, name)
		progress = true
	}
	h.More = h.More && progress
	return nil
}

// Processes returns the ids of the living ranks.
func (r *Ranks) Processes() map[int]bool {
	ids := map[int]bool{}
	for _, file := range r.open {
		if !file.died {
			ids[int(file.Header.ProcessID)] = true
		}
	}
	return ids
}

// Close releases the open segments.
func (r *Ranks) Close() {
	_ = r.folder.Close()
	for _, file := range r.open {
		_ = file.Close()
	}
}
