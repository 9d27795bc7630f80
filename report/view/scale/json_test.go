package scale

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"commprof/analysis/scaling"
	"commprof/test/wordingtest"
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
		if err := experiment.Read(strings.NewReader(lines.String())); err != nil {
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

// anyStudy chooses by lot all that the words go by.
func anyStudy(lots *rand.Rand) *scaling.Study {
	coin, few := func() bool { return lots.IntN(2) == 0 }, func() float64 { return float64(2 + lots.IntN(3)) }
	estimate := func() scaling.Estimate {
		value := few()
		return scaling.Estimate{Value: value, Low: min(value, few()), High: max(value, few())}
	}
	place := map[string]float64{"p": 2}
	model := &scaling.Model{Callpath: []string{"f", "MPI_Send->f"}[lots.IntN(2)], Metric: scaling.Time, Error: lots.Float64() / 2}
	study := &scaling.Study{
		Program:    []string{"", "app"}[lots.IntN(2)],
		Parameters: []scaling.Parameter{{Name: "p", Role: scaling.Modelled, Values: []float64{2}}},
		Over:       "p", Target: place, Scaling: []string{scaling.Strong, scaling.Weak, scaling.PerSize}[lots.IntN(3)],
		ScalingGuessed: coin(),
		RunsToAdd:      []map[string]float64{place}[:lots.IntN(2)], Trends: scaling.Trends{Values: []float64{2}},
	}
	if lots.IntN(5) == 0 {
		study.Models = []*scaling.Model{model}[:lots.IntN(2)]
		return study
	}
	part := scaling.Part{Callpath: model.Callpath, Chance: 0.8 + lots.Float64()/5, Model: model}
	rival := scaling.Part{Callpath: "g", Chance: 0.1, Share: 0.3, Model: model}
	study.Models = []*scaling.Model{model}
	study.Forecast = &scaling.Forecast{Metric: scaling.Time, Prediction: estimate(), Parts: []scaling.Part{part, rival}}
	if coin() {
		study.Dominant = &scaling.Dominant{Part: part, Overtakes: "g", From: few() - 2, Rising: []*scaling.Part{nil, &rival}[lots.IntN(2)]}
	}
	if coin() {
		study.Limits = []scaling.Limit{{Efficiency: 0.8, From: place, Largest: estimate(), Horizon: 4}}
		study.Forecast.Efficiency = new(estimate())
	}
	return study
}

func TestAllWordsCanBeSaid(t *testing.T) {
	wordingtest.Watch(t, &book)
	lots := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		if _, err := book.Say("study", builder{Study: anyStudy(lots)}); err != nil {
			t.Fatal(err)
		}
	}
}
