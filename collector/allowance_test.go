package collector

import (
	"io"
	"slices"
	"testing"

	"commprof/collector/source"
	"commprof/profile"
	"commprof/profile/reason"
)

func TestWhatANodeSendsOfManyProgramsTraces(t *testing.T) {
	const limit = 256 << 20
	piece := func(size int, bytes int64) *profile.World {
		return &profile.World{Size: size, Ranks: []profile.Rank{{Trace: &profile.Trace{Data: io.NewSectionReader(nil, 0, bytes)}}}}
	}
	for _, c := range []struct {
		name   string
		pieces []*profile.World
		sent   int
	}{
		{"a small program, and one at its cap",
			append([]*profile.World{piece(4, 1<<20)}, slices.Repeat([]*profile.World{piece(4, limit/4)}, 8)...), 5},
		{"one of 1,000 nodes", slices.Repeat([]*profile.World{piece(1000, limit/1000)}, 100), 3},
	} {
		budget, sent := newAllowance(limit, limit), 0
		for _, world := range c.pieces {
			if part := budget.admit(source.Part{
				Profile: &profile.Profile{Worlds: []*profile.World{world}}, Bulky: true,
			}); part.TraceBytes() > 0 {
				sent++
			} else if !slices.Contains(part.Gaps, profile.Gap{Reason: reason.TracesOverLimit}) {
				t.Errorf("%s: %+v", c.name, part.Gaps)
			}
		}
		if sent != c.sent {
			t.Errorf("%s: %d were sent, want %d", c.name, sent, c.sent)
		}
	}
}
