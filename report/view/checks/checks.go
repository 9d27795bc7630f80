// Package checks words what `commprof doctor` found.
package checks

import (
	"fmt"
	"strings"

	"commprof/internal/check"
	"commprof/internal/words"
	"commprof/report/document"
)

const namedNodes = 8

// Document keeps the results' order.
func Document(results check.Results) *document.Document {
	var list document.Checks
	for _, r := range results {
		status := string(r.Status)
		if r.Status == check.Failed {
			status = "FAILED"
		}
		list = append(list, document.Check{
			Status: document.Sentence(status), Name: document.Sentence(string(r.Check)),
			Text: document.Sentence(where(r) + r.Text), Fix: document.Sentence(r.Fix),
		})
	}
	return &document.Document{Opening: []document.Block{list}}
}

func where(r check.Result) string {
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
