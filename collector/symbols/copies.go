package symbols

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"commprof/internal/retry"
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
	shelf  *Shelf
	start  sync.Once

	mutex    sync.Mutex // never held while the socket is read: see offers
	due      time.Time  // when the offer that is being taken should be done with; zero between offers
	kept     []fileCopy
	isClosed bool
}

type fileCopy struct {
	buildID string
	file    *os.File // has no name, so it goes with this process
	bytes   int64    // that it has taken of the shelf
}

// ListenForOffers takes offers in a job's folder.
// It returns nil if it cannot, or has no shelf, and sites are then named from the files that are still there.
func ListenForOffers(jobFolder string, shelf *Shelf) *Copies {
	if shelf == nil {
		return nil
	}
	offers, err := listen(jobFolder)
	if err != nil {
		return nil
	}
	return &Copies{offers: offers, shelf: shelf}
}

// Using returns a helper that falls back on the copies. The first such helper also makes them, from now until Close.
func (h Helper) Using(ctx context.Context, copies *Copies) Helper {
	if h.copies = copies; copies != nil {
		copies.start.Do(func() { go copies.follow(context.WithoutCancel(ctx), h) })
	}
	return h
}

// follow alone reads the socket, so an offer that blocks it holds up only the job's later offers.
func (c *Copies) follow(ctx context.Context, helper Helper) {
	seen, failures := map[string]bool{}, 0
	for {
		id, isOpen := c.offers.await()
		switch {
		case !isOpen:
			return
		case seen[id] || len(seen) >= mostOffers || failures >= mostCopyFailures:
			c.expect(time.Now().Add(time.Second))
			c.offers.discard()
		default:
			seen[id] = true
			c.expect(time.Now().Add(timeLimit))
			if err := c.copyNext(ctx, helper, id); err != nil {
				failures++
			}
		}
		c.expect(time.Time{})
		time.Sleep(time.Millisecond) // a flood must not keep a core busy
	}
}

func (c *Copies) expect(due time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.due = due
}

func (c *Copies) copyNext(ctx context.Context, helper Helper, id string) error {
	limit := c.shelf.forJob
	c.mutex.Lock()
	for _, kept := range c.kept {
		limit -= kept.bytes
	}
	c.mutex.Unlock()
	socket, err := c.offers.lend()
	if err != nil {
		return err
	}
	arriving := &arrival{shelf: c.shelf, limit: limit}
	err = helper.run(ctx, question{CopyLimit: max(limit, 1)}, arriving, []*os.File{socket})
	made, err := arriving.end(err)
	if made.file == nil {
		return err
	}
	made.buildID = id
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.kept = append(c.kept, made); len(c.kept) > mostCopies || c.isClosed {
		c.shelf.drop(c.kept[0])
		c.kept = c.kept[1:]
	}
	return nil
}

// isWorthAwaiting reports whether offers are left to take, and the one in hand is not overdue.
func (c *Copies) isWorthAwaiting() bool {
	isWaiting := c.offers.isWaiting() // first, as an offer is due before it leaves the socket
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return isWaiting && c.due.IsZero() || time.Now().Before(c.due)
}

// holding opens the copies that hold any of the sites, for reading only. It first lets the waiting offers be taken.
func (c *Copies) holding(ctx context.Context, sites []profile.Site) (buildIDs []string, files []*os.File) {
	if c == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	for c.isWorthAwaiting() && retry.Sleep(ctx, 5*time.Millisecond) {
		continue
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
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
	go c.offers.close()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, kept := range c.kept {
		c.shelf.drop(kept)
	}
	c.kept, c.isClosed = nil, true
}

func descriptorPath(fd int) string { return fmt.Sprint("/proc/self/fd/", fd) }
