package text

import (
	"fmt"
	"strings"

	"commprof/collector/checkup"
	"commprof/internal/words"
	"commprof/report/document"
)

const namedNodes = 8

// Checks lays out what `commprof doctor` found.
func Checks(results []checkup.Result) []byte {
	const margin = "                        "
	p := NewPage(width)
	for _, r := range results {
		status := string(r.Status)
		if r.Status == checkup.Failed {
			status = "FAILED"
		}
		p.Wrap(fmt.Sprintf("%-9s%-15s", document.Sentence(status), document.Sentence(string(r.Check))), margin, document.Sentence(where(r)+r.Text))
		if r.Fix != "" {
			p.Line("         Fix: " + document.Sentence(r.Fix)) // in one line, as it may hold a command
		}
	}
	return p.Bytes()
}

func where(r checkup.Result) string {
	switch count := len(r.Nodes); {
	case count == 0:
		return ""
	case r.Fix == "":
		return words.Counted(count, "node") + ": "
	case count > namedNodes:
		return fmt.Sprintf("%s and %s more: ", strings.Join(r.Nodes[:namedNodes], ", "), words.Grouped(uint64(count-namedNodes)))
	default:
		return strings.Join(r.Nodes, ", ") + ": "
	}
}
