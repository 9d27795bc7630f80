package program

import (
	"testing"
	"time"

	"commprof/profile"
)

func TestTheMainRun(t *testing.T) {
	run := func(command string, ranks int, seconds time.Duration, peers ...profile.Peer) *profile.World {
		return &profile.World{Program: command[:1], Command: command, Size: ranks, Ranks: []profile.Rank{{Run: seconds, Peers: peers}}}
	}
	sends := profile.Peer{To: 1}
	for name, c := range map[string]struct {
		worlds        []*profile.World
		main, largest int
	}{
		"none":                         {nil, -1, -1},
		"a long run on few ranks":      {[]*profile.World{run("a", 8, 1), run("b", 2, 5)}, 1, 0},
		"short runs add up":            {[]*profile.World{run("a", 2, 5), run("b", 2, 3), run("b", 2, 4)}, 2, 2},
		"scripts are programs":         {[]*profile.World{run("python a.py", 2, 3), run("python b.py", 2, 4), run("x", 2, 5)}, 2, 2},
		"the largest sends no message": {[]*profile.World{run("a", 8, 9), run("b", 4, 1, sends), run("c", 2, 9, sends)}, 0, 1},
		"a tie":                        {[]*profile.World{run("a", 2, 1), run("b", 2, 1)}, 0, 0},
	} {
		if main, largest := Main(c.worlds), Largest(c.worlds); main != c.main || largest != c.largest {
			t.Errorf("%s: the main run is %d and the largest %d", name, main, largest)
		}
	}
}
