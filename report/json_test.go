package report_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"commprof/analysis/summary"
	"commprof/report"
)

func TestJSONEscapesWhatATerminalObeys(t *testing.T) {
	const name = "a\x7f\u009b2J\\\u202e\u2066漢"
	encoded, err := report.Render(&summary.Report{Job: summary.Job{Name: name}}, report.JSON)
	var decoded summary.Report
	if err != nil || json.Unmarshal(encoded, &decoded) != nil || decoded.Job.Name != name ||
		!bytes.Contains(encoded, []byte(`a\u007f\u009b2J\\\u202e\u2066漢`)) {
		t.Errorf("%v: %q", err, encoded)
	}
}
