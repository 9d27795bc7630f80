package doctor

import (
	"fmt"
	"strings"
	"testing"

	"commprof/internal/check"
	"commprof/report/text"
	"commprof/report/view/checks"
	"commprof/slurm"
	"commprof/store"
)

func TestManyNodesOfAnotherVersionTakeOneLine(t *testing.T) {
	var nodes []slurm.Node
	var beats []store.Heartbeat
	for i := range 1000 {
		nodes = append(nodes, slurm.Node{Name: fmt.Sprint("n", i), Host: fmt.Sprint("Host", i), Up: true})
		beats = append(beats, store.Heartbeat{
			Host:   fmt.Sprint("host", i, ".site.test"),
			Report: []byte(`{"version": "0.9\u001b[2J", "interval": 1, "encrypts": true, "later": 1}`),
		})
	}
	results := judgeNodes(nodes, beats, "")
	shown := string(text.Answer(checks.Document(results)))
	if len(results) != 2 || results[0].Status != check.Warning ||
		!strings.Contains(shown, "n7 and 992 more") || strings.Contains(shown, "\x1b") {
		t.Errorf("%q", shown)
	}
}

func TestANodeMustSealToTheServersKey(t *testing.T) {
	for key, fails := range map[string]bool{"ours": false, "an earlier one": true, "": true} {
		beat := store.Heartbeat{Host: "n", Report: fmt.Appendf(nil, `{"encrypts": true, "seals_to": %q}`, key)}
		if results := judgeNode(slurm.Node{Up: true}, &beat, "ours"); results.AnyFailed() != fails {
			t.Errorf("%q gave %+v", key, results)
		}
	}
}
