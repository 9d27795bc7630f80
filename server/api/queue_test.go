package api

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAQueueBoundsEachLineApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(2, 3)
		var working, refused atomic.Int32
		finish := make(chan struct{})
		expect := func(wantWorking, wantRefused int32) {
			t.Helper()
			if synctest.Wait(); working.Load() != wantWorking || refused.Load() != wantRefused {
				t.Errorf("%d have worked and %d were refused, want %d and %d", working.Load(), refused.Load(), wantWorking, wantRefused)
			}
		}
		request := func(key uint32) {
			leave, err := q.enter(t.Context(), key)
			if errors.Is(err, errBusy) {
				refused.Add(1)
				return
			}
			working.Add(1)
			<-finish
			leave()
		}
		for range 9 {
			go request(1)
		}
		expect(2, 4)
		finish <- struct{}{}
		expect(3, 4)
		go request(2)
		expect(4, 4)
		time.Sleep(longestWait)
		expect(4, 6)
		close(finish)
		if synctest.Wait(); len(q.lines) != 0 {
			t.Errorf("%d lines are left", len(q.lines))
		}
	})
}
