package wording

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

func bookOf(source string) Book {
	return Book{Files: fstest.MapFS{
		"a.txt":      {Data: []byte(source)},
		"shared.txt": {Data: []byte("# A comment.\n{{define \"who\"}}rank {{.}}{{end}}\n")},
	}}
}

func TestLabelsOpenPartsAndLinesCarryThemOn(t *testing.T) {
	const source = "# A comment.\r\ntext: {{template \"who\" 3}}, {{listed .Ranks}}\r\n{{if .Name}}\n  ran {{.Name}}\n" +
		"  note: {{counted 1000.0 \"call\"}}\n{{end}}\nnote: {{if false}}nothing{{end}}\nnote: {{bytes 2000}}\npaste: #SBATCH"
	const name = "a  b\nnote: {{.}}"
	got, err := bookOf(source).Say("a", map[string]any{"Name": name, "Ranks": []int{1, 2, 3, 4, 5}})
	want := Parts{"text": {"rank 3, 1, 2, 3 and 2 more ran " + name}, "note": {"1,000 calls", "2.00 kB"}, "paste": {"#SBATCH"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAMistakeGivesItsLineAndWhatWasSaidBeforeIt(t *testing.T) {
	for _, mistake := range []string{"{{.Missing}}", `{{bytes "many"}}`, "{{listed 3}}"} {
		got, err := bookOf("# A comment.\ntitle: said\ntext: "+mistake).Say("a", struct{}{})
		if err == nil || !strings.Contains(err.Error(), "a:3:") || got.One("title") != "said" {
			t.Errorf("%s: got %q, %v", mistake, got, err)
		}
	}
	if _, err := bookOf("").Say("b", nil); err == nil {
		t.Error("an id without a file has no error")
	}
}
