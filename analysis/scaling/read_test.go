package scaling_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/scaling"
)

const asText = `# two runs
PARAMETER p n
POINTS (4 100) ((8) (100))
METRIC time
REGION main->a; b
DATA 1.5 1.75
DATA 2
`

const asNumbered = `{"callpaths": [{"id": 7, "name": "main->a; b"}], "metrics": [{"id": 1, "name": "time"}],
"parameters": [{"id": 2, "name": "n"}, {"id": 1, "name": "p"}],
"coordinates": [
 {"id": 2, "parameter_value_pairs": [{"parameter_id": 2, "parameter_value": 100}, {"parameter_id": 1, "parameter_value": 8}]},
 {"id": 1, "parameter_value_pairs": [{"parameter_id": 1, "parameter_value": 4}, {"parameter_id": 2, "parameter_value": 100}]}],
"measurements": [{"callpath_id": 7, "coordinate_id": 1, "metric_id": 1, "value": 1.5},
 {"callpath_id": 7, "coordinate_id": 1, "metric_id": 1, "value": 1.75},
 {"callpath_id": 7, "coordinate_id": 2, "metric_id": 1, "value": 2}]}`

const asNested = `{
"parameters": ["p", "n"],
"measurements": {"main->a; b": {"time": [{"point": [4, 100], "values": [1.5, 1.75]}, {"point": [8, 100], "values": [2]}]}}}`

func TestEachFormatGivesTheSameMeasurements(t *testing.T) {
	const want = `{"params":{"p":4},"fixed":{"n":100},"callpath":"main->a; b","metric":"time","value":[1.5,1.75]}
{"params":{"p":8},"fixed":{"n":100},"callpath":"main->a; b","metric":"time","value":[2]}
`
	for name, file := range map[string]string{
		"lines": want, "text": asText, "nested": asNested, "numbered": asNumbered,
		"nested, on one line": strings.ReplaceAll(asNested, "\n", ""),
		"text as typed":       "\ufeff" + strings.NewReplacer("\n", " \r\n\r\n", "DATA ", "  data\t", "time", "Time").Replace(asText),
		"two texts joined": "PARAMETER p n\nPOINTS (4 100)\nREGION main->a; b\nMETRIC time\nDATA 1.5 1.75\n" +
			"PARAMETER n p\nPOINTS (100 8)\nREGION main->a; b\nMETRIC TIME\nDATA 2\n",
		"TaLPas": `{"parameters":{"p":4;"n":100};"metric":"time";"callpath":"main->a; b";"value":1.5}
{"parameters":{"p":4,"n":100};"metric":"time";"callpath":"main->a; b";"value":1.75}
{"parameters":{"p":8,"n":100};"metric":"time";"callpath":"main->a; b";"value":2}`,
	} {
		if got := string(read(t, file).Lines()); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestAFilesMistakesAreNamed(t *testing.T) {
	for _, c := range []struct{ file, from, to, want string }{
		{asText, "DATA 2\n", "", `the region "main->a; b" needs a DATA line for each of the 2 points, and ends after 1`},
		{asText, "DATA 2\n", "REGION next\n", "line 7: the region"},
		{asText, "DATA 2\n", "DATA 2\nDATA 3\n", "line 8: there are more DATA lines than the 2 POINTS"},
		{asText, "1.5", "1,5", `line 6: the value "1,5" is not a number`},
		{asText, "DATA 2", "DATA", `line 7: the value "" is not a number`},
		{asText, "(4 100)", "4 100", "line 3: the point [4] needs one number for each"},
		{asText, "(100))", "(100)", "line 3: a bracket is not closed"},
		{asText, "(100))", "(100)))", "line 3: the point [] needs"},
		{asText, "PARAMETER p n\n", "", "line 2: a PARAMETER line must come before"},
		{asText, "p n", "p p", `"p" twice`},
		{asText, "METRIC", "UNIT", `line 4: "UNIT" is none of`},
		{asText, "DATA 1.5 1.75\nDATA 2\n", "", "no DATA line"},
		{asNested, `"n"]`, `"n",]`, "line 2: it is not JSON"},
		{asNested, `"n"]`, `3]`, `line 2: Extra-P's JSON has no number in "parameters"`},
		{asNested, "[8, 100]", "[8]", `"time" of "main->a; b": item 2: the point [8] needs`},
		{asNested, `"values": [2]`, `"value": 2`, `item 2: in "values", "" is not a number`},
		{`{"parameters": ["p"], "measurements": {}}`, "", "", "hold none"},
		{asNumbered, `"id": 7`, `"id": 6`, "measurement 1: its callpath_id"},
		{asNumbered, `"parameter_value": 8`, `"parameter_value": null`, `coordinate 2: the parameter "p"`},
	} {
		err := new(scaling.Experiment).Read(strings.NewReader(strings.Replace(c.file, c.from, c.to, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q for %q: %v", c.to, c.from, err)
		}
	}
}

func TestTheCaseOfAMetricChangesNothing(t *testing.T) {
	const file = `PARAMETER ranks
POINTS 1 2 4 8 16 32
METRIC cpu_time
REGION run
DATA 9
DATA 9
DATA 9
DATA 9
DATA 9
DATA 9
METRIC time
REGION MPI_Send
DATA 0.001
DATA 11
DATA 12
DATA 13
DATA 14
DATA 15
`
	answer := func(spelt, asked string) []any {
		study := ask(t, read(t, strings.Replace(file, "METRIC time", "METRIC "+spelt, 1)), scaling.Question{Metric: asked})
		return []any{study.Forecast.Metric, study.Forecast.Prediction, study.Models[1].Points}
	}
	want := answer("time", "")
	for _, names := range [][2]string{{"TIME", ""}, {"Time", "time"}, {"time", "TIME"}} {
		if difference := cmp.Diff(want, answer(names[0], names[1])); difference != "" || want[0] != "time" {
			t.Error(names, want, difference)
		}
	}
}
