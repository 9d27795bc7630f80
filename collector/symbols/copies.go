package symbols

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"commprof/profile"
)

// Bounds on one job's copies.
const (
	mostCopies       = 64 // the oldest makes way
	mostOffers       = 4096
	mostCopyFailures = 3 // a helper that waits for a hung file system cannot even be killed
)

// Copies holds the files that a job's ranks have offered, for when their sites are named and the files are no longer there.
//
// It copies a file at once, as holding it open would keep the job's epilog from unmounting its disk, and NFS from deleting it.
type Copies struct {
	offers *offers
	folder string
	start  sync.Once

	mutex    sync.Mutex // held while a copy is made
	room     int64
	failures int
	seen     map[string]bool // build ids
	kept     []fileCopy
}

type fileCopy struct {
	buildID string
	file    *os.File // has no name, so it goes with this process
}

// ListenForOffers takes offers in a job's folder, and writes up to so many bytes of copies in another.
// It returns nil if it cannot, and sites are then named from the files that are still there.
func ListenForOffers(jobFolder, folder string, room int64) *Copies {
	if room <= 0 {
		return nil
	}
	offers, err := listen(jobFolder)
	if err != nil {
		return nil
	}
	return &Copies{offers: offers, folder: folder, room: room, seen: map[string]bool{}}
}

// Using returns a helper that falls back on the copies. The first such helper also makes them, from now until Close.
func (h Helper) Using(ctx context.Context, copies *Copies) Helper {
	if h.copies = copies; copies != nil {
		copies.start.Do(func() { go copies.follow(ctx, h) })
	}
	return h
}

func (c *Copies) follow(ctx context.Context, helper Helper) {
	for c.offers.await() {
		c.mutex.Lock()
		c.takeNext(ctx, helper)
		c.mutex.Unlock()
		time.Sleep(time.Millisecond) // a flood must not keep a core busy
	}
}

// takeNext reports whether an offer was waiting.
func (c *Copies) takeNext(ctx context.Context, helper Helper) bool {
	id, isWaiting := c.offers.peek()
	switch {
	case !isWaiting:
	case c.seen[id] || len(c.seen) >= mostOffers || c.failures >= mostCopyFailures:
		c.offers.discard()
	default:
		c.seen[id] = true
		if err := c.copyNext(ctx, helper, id); err != nil {
			c.failures++
		}
	}
	return isWaiting
}

func (c *Copies) copyNext(ctx context.Context, helper Helper, id string) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(c.folder, &disk); err != nil {
		return err
	}
	limit := min(c.room, int64(disk.Bavail)*disk.Bsize/10) // profiles need this disk too
	file, err := os.OpenFile(c.folder, unix.O_TMPFILE|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	socket, err := c.offers.lend()
	if err == nil {
		err = helper.run(ctx, question{CopyLimit: max(limit, 1)}, &cappedWriter{file, limit}, []*os.File{socket})
	}
	size, _ := file.Seek(0, io.SeekCurrent)
	c.room -= size
	// The helper opens it anew, as the user.
	if err = errors.Join(err, file.Chmod(0o444)); err != nil || size == 0 {
		return errors.Join(err, file.Close())
	}
	if c.kept = append(c.kept, fileCopy{id, file}); len(c.kept) > mostCopies {
		_ = c.kept[0].file.Close()
		c.kept = c.kept[1:]
	}
	return nil
}

// holding opens the copies that hold any of the sites, for reading only. It first takes the offers that are waiting.
func (c *Copies) holding(ctx context.Context, helper Helper, sites []profile.Site) (buildIDs []string, files []*os.File) {
	if c == nil {
		return nil, nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for left := mostOffers; left > 0 && c.takeNext(ctx, helper); {
		left--
	}
	for _, kept := range c.kept {
		if slices.ContainsFunc(sites, func(site profile.Site) bool { return site.BuildID == kept.buildID }) {
			if file, err := os.Open(descriptorPath(int(kept.file.Fd()))); err == nil {
				buildIDs, files = append(buildIDs, kept.buildID), append(files, file)
			}
		}
	}
	return buildIDs, files
}

// Close does not wait for a copy that is being made.
func (c *Copies) Close() {
	if c == nil {
		return
	}
	go func() {
		c.offers.close()
		c.mutex.Lock()
		defer c.mutex.Unlock()
		for _, kept := range c.kept {
			_ = kept.file.Close()
		}
		c.kept = nil
	}()
}

func descriptorPath(fd int) string { return fmt.Sprint("/proc/self/fd/", fd) }
