// Package ranks is the source of MPI worlds. It reads the segments that the probe writes.
package ranks

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
	"commprof/collector/source"
	"commprof/collector/timeline"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/reason"
)

// maxFiles bounds the files of one job that are looked at in one go. More wait their turn.
const maxFiles = rundir.MaxFiles

// Source follows the segments in one folder, from the start of each rank to after its death.
type Source struct {
	directory    string
	owner        uint32
	folder       *os.File // as of the last harvest
	most         int      // segments at once
	mostTrace    int64    // bytes of one rank
	filter       filter
	viewer       *segment.Viewer
	open         map[string]*rankFile
	named        map[string]bool // programs, by their markers
	sampleDue    time.Time
	lookout      *rankFile // surveyed at every look, so that a stop is seen soon
	looked       time.Time
	runningSince time.Time    // of the latest round
	live         segment.Live // a buffer
}

type rankFile struct {
	*segment.File
	name           string
	lastAlive      time.Time
	surveyDue      time.Time
	surveyed       time.Duration // of its run, in which a stop would have been seen
	searches       int           // for its process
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

// Start follows the job's folder.
func Start(job source.Job) *Source {
	r := &Source{
		directory: job.Folder, owner: job.UID, most: maxFiles, mostTrace: cmp.Or(job.TraceLimit, segment.MostTraceBytes),
		open: map[string]*rankFile{}, named: map[string]bool{}, filter: filter{Filter: job.Filter, files: map[string]bool{}},
	}
	if job.FolderLimit > 0 {
		r.most = int(min(job.FolderLimit/segment.Size, maxFiles))
	}
	return r
}

func (r *Source) list() ([]string, error) {
	directory, err := rundir.OpenFolder(r.directory, r.owner)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	_ = r.folder.Close()
	r.folder = directory
	sockets := []string{segment.KeeperSocket, segment.OffersSocket} // they go with the folder
	names, err := directory.Readdirnames(maxFiles + len(sockets))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(sockets, name) })
	return names[:min(len(names), maxFiles)], err
}

// inspect opens a new segment. For any other file it says whether it is finished with, and what it tells.
func (r *Source) inspect(name string, final bool) (gap profile.Gap, done bool, err error) {
	if filepath.Ext(name) != segment.SuffixRecording {
		// A requeued job may be running again by now, and must not inherit what its last run left.
		gap, done = r.marker(name, final || r.lastWritten(name).Before(r.runningSince))
		return gap, done, nil
	}
	if r.open[name] != nil {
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
			return profile.Gap{Reason: reason.OverQuota}, true, nil
		}
		return gap, false, nil // it waits its turn
	}
	// Its own word is taken for when it began, within reason.
	now, began := time.Now(), file.Header.Began()
	if yearAgo := now.AddDate(-1, 0, 0); began.Before(yearAgo) {
		began = yearAgo
	} else if began.After(now) {
		began = now
	}
	began = now.Add(began.Sub(now)) // so that its age is by the monotonic clock from here on
	r.open[name], r.sampleDue = &rankFile{File: file, name: name, began: began}, time.Time{}
	return gap, false, nil
}

// allAlive is false while a harvest could still make room.
func (r *Source) allAlive() bool {
	for _, file := range r.open {
		if file.died || file.lastAlive.IsZero() {
			return false
		}
	}
	return true
}

func (r *Source) openSegment(name string) (*segment.File, error) {
	file, err := rundir.OpenOwned(r.folder, name, r.owner, unix.S_IFREG)
	if err != nil {
		return nil, err
	}
	return segment.Open(file, r.owner)
}

// dead returns the files of worlds with no living rank here, the latest to start first.
func (r *Source) dead(final bool) []*rankFile {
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

func (r *Source) decode(file *rankFile, decoder *segment.Decoder, node string) (part *profile.Profile, err error) {
	defer func() {
		if recover() != nil {
			part, err = nil, errors.New("malformed")
		}
	}()
	if part, err = file.Decode(decoder, node, file.lastAlive); err != nil {
		return nil, err
	}
	rank := &part.Worlds[0].Ranks[0]
	rank.Timeline, rank.Watched = file.timeline(&r.live, *rank), min(file.surveyed, rank.Run+rank.Paused)
	return lighten(part, heaviestRank), nil
}

// Snapshot reads the ranks that are still running, as if they had just been killed.
func (r *Source) Snapshot(node string) (parts []*profile.Profile) {
	decoder := new(segment.Decoder)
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
	merged := profile.Merge(parts...)
	r.filter.running(merged.Worlds)
	return []*profile.Profile{merged}
}

// Close releases the open segments.
func (r *Source) Close() {
	_ = r.folder.Close()
	for _, file := range r.open {
		_ = file.Close()
	}
}
