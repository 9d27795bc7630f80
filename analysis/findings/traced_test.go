package findings_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"commprof/analysis"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/report/view/advice"
)

func TestATraceBoundsTheLossToTheNetwork(t *testing.T) {
	for name, test := range map[string]struct {
		replay profile.Replay
		want   float64
	}{
		"it agrees":      {profile.Replay{Ideal: 700 * time.Second}, 0.3},
		"it saves less":  {profile.Replay{Ideal: 850 * time.Second}, 0.15},
		"it is a prefix": {profile.Replay{Ideal: 900 * time.Second, Prefix: true}, 0.3},
		"it cannot model": {profile.Replay{
			Ideal: 1000 * time.Second, Unmodelled: []profile.Unmodelled{{Call: "MPI_Put", Time: 16 * 300 * time.Second}},
		}, 0.3},
	} {
		p := recorded()
		test.replay.Measured, p.Worlds[0].Replay = 1000*time.Second, &test.replay
		found := advice.Of(analysis.Of(p, config.DefaultAdvice()))[0]
		if math.Abs(found.LostShare-test.want) > 0.005 ||
			strings.Contains(found.Text, "The trace cuts this estimate to 2 min 30 s") != (test.want < 0.3) {
			t.Errorf("%s: %+v", name, found)
		}
	}
}
