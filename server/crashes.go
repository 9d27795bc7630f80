package server

import (
	"context"
	"fmt"
	"sync"
	"time"

	"commprof/server/contain"
	"commprof/store"
)

// mostCrashes is how often a run's analysis may end with the server before the run is given up.
// One crash proves little: the server may have been killed.
const mostCrashes = 3

// crashCounter finds the run that keeps ending the server in a way that cannot be caught, as by taking all memory.
// The database notes that work on a run has begun. A note that another process left is a crash.
type crashCounter struct {
	db      *store.Store
	suspect sync.RWMutex // a suspect is worked on alone, so that its next crash is blamed on no other
	earlier sync.Map     // by run id: the crashes before this process, while the database may hold a note of ours
}

// around gives work the number of crashes so far, unless they are too many. They are forgiven once it is done.
func (c *crashCounter) around(ctx context.Context, run store.Run, work func(crashes int) (done bool, err error)) error {
	known, _ := c.earlier.LoadOrStore(run.ID, run.Begun)
	crashes, _ := known.(int)
	lock := c.suspect.RLocker()
	if crashes > 1 {
		lock = &c.suspect
	}
	lock.Lock()
	defer lock.Unlock()
	if err := c.db.SetBegun(ctx, run, crashes+1); err != nil {
		return err
	}
	done, failure := true, fmt.Errorf("%w: the server has ended %d times while it worked on this job", contain.ErrPermanent, crashes)
	if crashes <= mostCrashes {
		done, failure = work(crashes)
	}
	if done {
		crashes = 0
	}
	// A shutdown is no crash.
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if c.db.SetBegun(steady, run, crashes) == nil {
		c.earlier.Delete(run.ID)
	}
	return failure
}
