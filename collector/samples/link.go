package samples

import (
	"sync"
	"time"

	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/profile"
)

// link is all that the source and its sampler share.
type link struct {
	alarm     *alarm
	reader    *symbols.Reader
	cancel    func()
	hurry     func() // ends its waiting for the reader
	done      chan struct{}
	notBefore time.Time // the sampler before had seen everything until then

	mutex sync.Mutex
	asked request
	lines map[int]profile.Place
}

// request is what the sampler finds when it wakes.
type request struct {
	steps      []source.Step
	ranks      map[int]int
	hasNewStep bool

	answer        chan *profile.Profile // for all that is in its book
	turns, isLast bool                  // and it then starts a new one, or ends
}

func (l *link) tell(steps []source.Step, ranks map[int]int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	known := l.asked.steps
	if len(known) == 0 || !known[len(known)-1].Start.Equal(steps[len(steps)-1].Start) {
		l.asked.hasNewStep = true
		l.alarm.ring()
	}
	l.asked.steps, l.asked.ranks = steps, ranks
}

func (l *link) ask(wanted request) chan *profile.Profile {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.asked.answer, l.asked.turns, l.asked.isLast = make(chan *profile.Profile, 1), wanted.turns, wanted.isLast
	l.alarm.ring()
	return l.asked.answer
}

// await returns nil if the answer takes too long, or the sampler has failed.
func (l *link) await(answer chan *profile.Profile, patience time.Duration) *profile.Profile {
	select {
	case part := <-answer:
		return part
	case <-l.done:
	case <-time.After(patience):
	}
	if len(answer) > 0 {
		return <-answer
	}
	return nil
}

func (l *link) take() request {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	asked := l.asked
	l.asked = request{steps: asked.steps, ranks: asked.ranks}
	return asked
}

func (l *link) show(lines map[int]profile.Place) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.lines = lines
}
