package limit

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAQueueBoundsEachLineApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &Queue{Working: 2, Waiting: 3}
		var working, refused atomic.Int32
		finish := make(chan struct{})
		expect := func(wantWorking, wantRefused int32) {
			t.Helper()
			if synctest.Wait(); working.Load() != wantWorking || refused.Load() != wantRefused {
				t.Errorf("%d have worked and %d were refused, want %d and %d", working.Load(), refused.Load(), wantWorking, wantRefused)
			}
		}
		request := func(key uint32) {
			leave, err := q.Enter(t.Context(), key)
			if errors.Is(err, ErrBusy) {
				refused.Add(1)
				return
			}
			working.Add(1)
			<-finish
			leave()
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
		synctest.Wait()
		finish = make(chan struct{})
		for range 6 { // every place is free again, and none twice
			go request(1)
		}
		expect(6, 7)
		close(finish)
		if synctest.Wait(); len(q.lines) > 0 {
			t.Errorf("%d empty lines are kept, so memory grows with each id that has ever called", len(q.lines))
		}
	})
}
