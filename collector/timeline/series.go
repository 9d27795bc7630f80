// Package timeline keeps a growing total as a bounded number of equal steps.
package timeline

import (
	"time"

	"commprof/profile"
)

// Series spreads each growth evenly over the time since the reading before. When it is full, it halves its resolution.
type Series struct {
	halvings int
	points   []point
	end      time.Duration
	total    float64
}

type point struct {
	growth float32
	unseen float32 // the share of the step that lay in a long gap between readings
}

// Step is the length of each point, and so how often a reading is worth taking.
func (s *Series) Step() time.Duration { return profile.FinestStep << s.halvings }

// Add takes the total at a time since the start, when it was 0. `expected` is how long readings are meant to be apart.
func (s *Series) Add(at time.Duration, total float64, expected time.Duration) {
	if at <= s.end {
		return
	}
	for at > profile.MaxPoints*s.Step() {
		s.halve()
	}
	step, gap, growth := s.Step(), at-s.end, max(0, total-s.total)
	unseen := gap > 2*time.Second+2*max(expected, step)
	for s.end < at {
		index := int(s.end / step)
		if index == len(s.points) {
			s.points = append(s.points, point{})
		}
		part := min(at, time.Duration(index+1)*step) - s.end
		s.points[index].growth += float32(growth * float64(part) / float64(gap))
		if unseen {
			s.points[index].unseen += float32(part) / float32(step)
		}
		s.end += part
	}
	s.total += growth
}

func (s *Series) halve() {
	halved := make([]point, (len(s.points)+1)/2, profile.MaxPoints)
	for i, p := range s.points {
		halved[i/2].growth += p.growth
		halved[i/2].unseen += p.unseen / 2
	}
	s.halvings, s.points = s.halvings+1, halved
}

// Growth returns each step's, or -1 where the step was mostly unseen.
func (s *Series) Growth() []float32 {
	growth := make([]float32, len(s.points))
	for i, p := range s.points {
		if growth[i] = p.growth; p.unseen > s.covered(i)/2 {
			growth[i] = -1
		}
	}
	return growth
}

// covered is the share of a step that has passed, which is less than 1 only for the last.
func (s *Series) covered(index int) float32 {
	return min(1, float32(s.end-time.Duration(index)*s.Step())/float32(s.Step()))
}

// Shares is for a total of seconds: it returns the share of each step that they took.
func (s *Series) Shares() profile.RankTimeline {
	shares := make([]byte, len(s.points))
	for i, seconds := range s.Growth() {
		shares[i] = profile.UnseenShare
		if seconds >= 0 {
			shares[i] = byte(profile.FullShare*min(1, seconds/s.covered(i)/float32(s.Step().Seconds())) + 0.5)
		}
	}
	return profile.RankTimeline{Step: s.Step(), InMPI: shares}
}
