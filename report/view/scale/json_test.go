package scale

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"commprof/analysis/scaling"
)

func TestFormulas(t *testing.T) {
	for want, law := range map[string]func(p, n float64) float64{
		"0":                              func(_, _ float64) float64 { return 0 },
		"-3 + 3 * p":                     func(p, _ float64) float64 { return 3 * (p - 1) },
		"8 - 8 / p":                      func(p, _ float64) float64 { return 8 * (p - 1) / p },
		"2 + 1000 / p + 0.05 * p":        func(p, _ float64) float64 { return 2 + 1000/p + 0.05*p },
		"1 + 2 * n / p + 3 * log2(p)":    func(p, n float64) float64 { return 1 + 2*n/p + 3*math.Log2(p) },
		"5 + 0.1 * n^(2/3) + 0.01 * p^2": func(p, n float64) float64 { return 5 + 0.1*math.Pow(n, 2.0/3) + 0.01*p*p },
	} {
		var lines strings.Builder
		for p := 4.0; p <= 64; p *= 2 {
			for n := 1000.0; n <= 16000; n *= 2 {
				fmt.Fprintf(&lines, `{"params":{"p":%g,"n":%g},"value":[%g,%[3]g,%[3]g]}`+"\n", p, n, law(p, n))
			}
		}
		var experiment scaling.Experiment
		if err := experiment.ReadLines(strings.NewReader(lines.String())); err != nil {
			t.Fatal(err)
		}
		study, err := scaling.Of(&experiment, scaling.Question{Efficiency: 0.8})
		if err != nil {
			t.Fatal(err)
		}
		if got := JSONOf(study).Models[0].Formula; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEachKindOfNoteIsSaidOnce(t *testing.T) {
	var notes []scaling.Note
	for kind := scaling.NoProgram; kind <= scaling.SizePerRankVaries; kind++ {
		notes = append(notes, scaling.Note{Kind: kind}, scaling.Note{Kind: kind})
	}
	said := Notes(notes)
	for _, text := range said {
		if !strings.HasSuffix(text, ".") || strings.Contains(text, "%!") {
			t.Errorf("%q is no sentence", text)
		}
	}
	if len(said) != len(notes)/2 {
		t.Errorf("%d kinds gave %q", len(notes)/2, said)
	}
}
