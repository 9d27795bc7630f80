// Package samples is the source that accounts for all of a job's processes, from outside them.
//
// Some tens of times a second it looks at each thread. The kernel's own counts say how long that has run, queued and been blocked
// since the look before. Perf's samples then divide the running time, and the system call that it is blocked in the rest.
package samples

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"commprof/collector/source"
	"commprof/profile"
	"commprof/profile/reason"
)

// firstPart is the age at which what has been sampled is first spooled. The ages then double, so a crash loses at most half.
const firstPart = 10 * time.Minute

const mostFailures = 3

// Source has a sampler at work while any of the job's steps runs.
type Source struct {
	job   source.Job
	room  Room
	ranks func() map[int]int

	link     *link // nil between samplers
	step     source.Step
	started  time.Time
	partDue  time.Time
	pending  chan *profile.Profile // a part that has been asked for
	unsent   []*profile.Profile
	sent     profile.Samples // in outline
	latest   *profile.Profile
	latestAt time.Time
	lastEnd  time.Time
	toldOff  bool
	failures int
}

// Start is told how to learn which processes are ranks. All of a node's jobs share one room.
func Start(job source.Job, room *Room, ranks func() map[int]int) *Source {
	return &Source{job: job, room: *room, ranks: ranks}
}

// Collect tells the sampler of the steps, and takes its parts.
func (s *Source) Collect(ctx context.Context, round source.Round) (more bool, err error) {
	running := slices.IndexFunc(round.Steps, func(step source.Step) bool { return step.Root != 0 })
	switch {
	case s.job.Unsampled && !s.toldOff:
		s.step, s.toldOff = round.Latest(), true
		s.unsent = append(s.unsent, &profile.Profile{Gaps: []profile.Gap{{Reason: reason.SamplesOff}}})
	case s.job.Unsampled:
	case round.Final:
		s.finish(time.Minute)
	case s.link == nil && running >= 0 && s.failures < mostFailures:
		s.begin(ctx, round.Steps[running])
		fallthrough
	case s.link != nil:
		s.guide(round)
	}
	return false, s.send(round.Keep)
}

// Leave ends the sampling early.
func (s *Source) Leave(keep func(source.Part) error) error {
	s.finish(2 * time.Second)
	return s.send(keep)
}

func (s *Source) send(keep func(source.Part) error) error {
	for len(s.unsent) > 0 {
		part := source.Part{Profile: s.unsent[0], Step: s.step.Step, Subject: []any{"samples"}, Bulky: true}
		if samples, found := profile.Find[profile.Samples](part.Profile); found {
			part.Subject = append(part.Subject, samples.Watches[0].Start.UnixNano())
		}
		if err := keep(part); err != nil {
			return err
		}
		s.unsent = s.unsent[1:]
	}
	return nil
}

func (s *Source) begin(ctx context.Context, first source.Step) {
	s.step, s.started, s.partDue = first, time.Now(), time.Now().Add(firstPart)
	alarm, err := newAlarm()
	if err != nil {
		return // the next round tries again
	}
	// It outlives the collector's context by a last round.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	l := &link{alarm: alarm, reader: first.Helper.NewReader(), cancel: cancel, notBefore: s.lastEnd, done: make(chan struct{})}
	patient, hurry := context.WithCancel(ctx)
	s.link, l.hurry = l, hurry
	go func() {
		defer close(l.done)
		defer alarm.close()
		defer func() {
			if fault := recover(); fault != nil {
				slog.Error("a fault in the sampler", "job", s.job.ID, "error", fmt.Sprint(fault), "stack", string(debug.Stack()))
			}
		}()
		newSampler(patient, s.job, s.room, l, first).run(ctx)
	}()
}

func (s *Source) guide(round source.Round) {
	if s.link == nil {
		return
	}
	s.link.tell(round.Steps, s.ranks())
	select {
	case <-s.link.done:
		s.finish(0)
		s.failures++
		return
	case part := <-s.pending:
		s.receive(part)
	default:
	}
	if now := time.Now(); s.pending == nil && now.After(s.partDue) {
		s.pending, s.partDue = s.link.ask(request{turns: true}), now.Add(now.Sub(s.started))
	}
}

func (s *Source) receive(part *profile.Profile) {
	samples, _ := profile.Find[profile.Samples](part)
	s.sent = s.sent.Merge([]profile.Section{samples}).(profile.Samples).Outline()
	s.unsent, s.pending, s.latest = append(s.unsent, part), nil, nil
}

// finish ends the sampler. If that hangs or has failed, its latest snapshot has to do.
func (s *Source) finish(patience time.Duration) {
	if s.link == nil {
		return
	}
	defer time.AfterFunc(patience/2, s.link.hurry).Stop() // names are then given up, and the time is kept
	if s.pending != nil {
		if part := s.link.await(s.pending, patience); part != nil {
			s.receive(part)
		}
	}
	var last *profile.Profile
	if s.pending == nil {
		last = s.link.await(s.link.ask(request{isLast: true}), patience)
	}
	if last != nil {
		s.receive(last)
	} else {
		stuck := &profile.Profile{Gaps: []profile.Gap{{Reason: reason.SamplerStuck, Node: s.step.Node}}}
		s.unsent = append(s.unsent, profile.Merge(append(s.withLatest(), stuck)...))
	}
	s.Close()
	s.pending, s.latest, s.lastEnd = nil, nil, time.Now()
}

// Sample has nothing to do, as the sampler keeps its own time.
func (*Source) Sample(context.Context, time.Time) time.Time { return time.Time{} }

// Began returns when the sampler started, if one is at work.
func (s *Source) Began() (began time.Time, running bool) { return s.started, s.link != nil }

// refresh waits briefly for a new snapshot, unless the latest is younger than a fifth of the sampler's age.
func (s *Source) refresh() {
	const patience = 500 * time.Millisecond
	if s.link == nil || s.pending != nil || s.latest != nil && time.Since(s.latestAt) < time.Since(s.started)/5 {
		return
	}
	if fresh := s.link.await(s.link.ask(request{}), patience); fresh != nil {
		s.latest, s.latestAt = fresh, time.Now()
	}
}

func (s *Source) withLatest() []*profile.Profile {
	if s.latest == nil {
		return nil
	}
	return []*profile.Profile{s.latest}
}

// Snapshot returns what has not been spooled.
func (s *Source) Snapshot(string) []*profile.Profile {
	s.refresh()
	return s.withLatest()
}

// Outline is a few KiB on all of the job's time on this node, for the live view.
func (s *Source) Outline() (outline profile.Samples, found bool) {
	if s.refresh(); s.latest == nil {
		return s.sent, len(s.sent.Watches) > 0
	}
	samples, _ := profile.Find[profile.Samples](s.latest)
	return s.sent.Merge([]profile.Section{samples.Outline()}).(profile.Samples).Outline(), true
}

// ScriptLines gives, by process, the line of Python from which each rank was last seen to call MPI.
func (s *Source) ScriptLines() map[int]profile.Place {
	if s.link == nil {
		return nil
	}
	s.link.mutex.Lock()
	defer s.link.mutex.Unlock()
	return s.link.lines
}

// Close does not wait for the sampler, which may hang.
func (s *Source) Close() {
	if s.link != nil {
		s.link.cancel()
		s.link.alarm.ring()
		s.link.reader.Close()
		s.link = nil
	}
}
