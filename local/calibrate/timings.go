package calibrate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"commprof/internal/stats"
	"commprof/profile"
)

// mark starts each line of the measuring program. A launcher may put a label before it.
const mark = "commprof-calibration\t"

// The patterns that local/calibrator times between two ranks. The others are named as their collective is.
const (
	oneWay    = "one way"  // half a ping-pong
	exchange  = "exchange" // both send at once
	stream    = "stream"   // one sends without a pause
	sending   = "send"     // the time in the call, if it is eager
	receiving = "receive"  // likewise, after the message has arrived
	crowd     = "crowd"    // all pairs stream at once
)

// Timings is what was measured.
type Timings struct {
	Library     string
	Hosts       []string // of each rank
	Levels      map[string]*Pairs
	Collectives Samples // of all ranks, each with a barrier after it
	ended       bool
}

// Pairs is what was measured on one level.
type Pairs struct {
	Samples
	Eager float64 // the largest size that was
	Count int     // in the crowd
}

// Samples holds nanoseconds by pattern, bytes and round.
type Samples map[string]map[float64][]float64

func (s Samples) add(pattern string, bytes, time float64) {
	if s[pattern] == nil {
		s[pattern] = map[float64][]float64{}
	}
	s[pattern][bytes] = append(s[pattern][bytes], time)
}

func (s Samples) sizes(pattern string) []float64 { return slices.Sorted(maps.Keys(s[pattern])) }

// time is the median of the rounds that nothing disturbed.
func (s Samples) time(pattern string, bytes float64) float64 {
	rounds := s[pattern][bytes]
	limit := 1.5 * stats.Quantile(rounds, 0.2)
	return stats.Quantile(slices.DeleteFunc(slices.Clone(rounds), func(time float64) bool { return time > limit }), 0.5)
}

func parse(output string) *Timings {
	t := &Timings{Levels: map[string]*Pairs{}, Collectives: Samples{}}
	for line := range strings.Lines(strings.ToValidUTF8(output, "?")) {
		_, record, _ := strings.Cut(line, mark)
		fields := append(strings.Split(strings.TrimRight(record, "\r\n"), "\t"), "", "", "", "")
		number := func(field int) float64 {
			value, _ := strconv.ParseFloat(fields[field], 64)
			return max(0, value)
		}
		level := t.Levels[fields[1]]
		switch kind := fields[0]; {
		case kind == "library":
			t.Library = strings.TrimSpace(profile.LibraryName(fields[1]) + " " + fields[2])
		case kind == "host":
			t.Hosts = append(t.Hosts, fields[1])
		case kind == "eager":
			t.Levels[fields[1]] = &Pairs{Samples: Samples{}, Eager: number(2)}
		case kind == "pairs" && level != nil:
			level.Count = int(number(2))
		case kind == "time" && level != nil:
			level.add(fields[2], number(3), number(4))
		case kind == "time":
			t.Collectives.add(fields[2], number(3), number(4))
		case kind == "end":
			t.ended = true
		}
	}
	return t
}
