package scaling_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/scaling"
	"commprof/profile"
	"commprof/test/synthetic"
)

func read(t *testing.T, lines string) *scaling.Experiment {
	t.Helper()
	var experiment scaling.Experiment
	if err := experiment.Read(strings.NewReader(lines)); err != nil {
		t.Fatal(err)
	}
	return &experiment
}

func ask(t *testing.T, experiment *scaling.Experiment, question scaling.Question) *scaling.Study {
	t.Helper()
	question.Efficiency = 0.8
	study, err := scaling.Of(experiment, question)
	if err != nil {
		t.Fatal(err)
	}
	return study
}

type laws map[string]func(p, n float64) float64

// measure writes n only if it is not 0.
func measure(noise float64, of laws, places ...[2]float64) string {
	var lines strings.Builder
	for callpath, law := range of {
		random := rand.New(rand.NewPCG(uint64(len(callpath)), 0))
		for _, place := range places {
			params := fmt.Sprint(`"p":`, place[0])
			if place[1] != 0 {
				params += fmt.Sprint(`,"n":`, place[1])
			}
			lines.WriteString(synthetic.Line(random, params, callpath, law(place[0], place[1]), noise, 3))
		}
	}
	return lines.String()
}

func grid(sizes ...float64) (places [][2]float64) {
	for p := 4.0; p <= 64; p *= 2 {
		for _, n := range sizes {
			places = append(places, [2]float64{p, n})
		}
	}
	return places
}

func checkNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %g, not %g", what, got, want)
	}
}

// Without noise all must be right. With it, 90% of ranges should hold, and 80% is three standard deviations below that for 86 models.
// Ranges that all hold would be too wide.
func TestKnownModelsAreRecovered(t *testing.T) {
	for _, trial := range []struct {
		shapes             []synthetic.Growth
		noise, right, held float64
	}{
		{append(synthetic.ExtraPGrowths(), synthetic.Growth{}), 0, 1, 1},
		{[]synthetic.Growth{{}}, 0.05, 0.95, 0.8},
		{synthetic.UsualGrowths(), 0.02, 0.9, 0.8},
	} {
		random := rand.New(rand.NewPCG(3, 4))
		var lines strings.Builder
		truths := make([]synthetic.Growth, 86)
		for i := range truths {
			truths[i] = trial.shapes[i%len(trial.shapes)].Scaled(random, 4, 64)
			for p := 4.0; p <= 64; p *= 2 {
				lines.WriteString(synthetic.Line(random, fmt.Sprint(`"x":`, p), strconv.Itoa(i), truths[i].At(p), trial.noise, 5))
			}
		}
		var right, held float64
		for i, model := range ask(t, read(t, lines.String()), scaling.Question{}).Models {
			truth := truths[i]
			got := synthetic.Growth{
				Constant: model.Constant, Coefficient: model.Coefficient, Exponent: model.Exponent, Logs: model.LogExponent,
			}
			if got.Exponent == truth.Exponent && got.Logs == truth.Logs {
				right++
				checkNear(t, fmt.Sprint(got, " at 4"), got.At(4), truth.At(4), 1e-5+2*trial.noise)
				checkNear(t, fmt.Sprint(got, " at 512"), got.At(512), truth.At(512), 1e-5+10*trial.noise)
			}
			if run := synthetic.Noisy(random, truth.At(512), trial.noise); run > model.Prediction.Low*(1-1e-6) &&
				run < model.Prediction.High*(1+1e-6) {
				held++
			}
		}
		if count := float64(len(truths)); right < trial.right*count || held < trial.held*count || trial.noise > 0 && held == count {
			t.Errorf("noise %g: %g of %g shapes are right, and %g ranges hold", trial.noise, right, count, held)
		}
	}
}

func TestADisturbedRepeatIsLeftOut(t *testing.T) {
	lines := measure(0.01, laws{"f": func(_, _ float64) float64 { return 10 }}, grid(0)...) +
		`{"params":{"p":64},"callpath":"f","metric":"time","value":30}`
	if model := ask(t, read(t, lines), scaling.Question{}).Models[0]; model.Outliers != 1 || len(model.Terms) > 0 {
		t.Errorf("%v, with %d outliers", model.Terms, model.Outliers)
	}
}

func TestASmallSiteThatGrowsFastWillDominate(t *testing.T) {
	parts := laws{
		scaling.OutsideMPI:   func(_, _ float64) float64 { return 100 },
		"MPI_Allreduce->dot": func(p, _ float64) float64 { return 1 + math.Log2(p) },
		"MPI_Alltoall->fft":  func(p, _ float64) float64 { return 0.05 + 0.0002*p*p },
	}
	whole := func(p, _ float64) float64 { return 101.05 + math.Log2(p) + 0.0002*p*p }
	lines := measure(0.02, parts, grid(0)...) + measure(0.02, laws{scaling.WholeRun: whole}, grid(0)...)
	study := ask(t, read(t, lines), scaling.Question{At: map[string]float64{"": 1024}})
	if d := study.Dominant; d.Callpath != "MPI_Alltoall->fft" || d.Overtakes != "MPI_Allreduce->dot" ||
		d.Chance < 0.9 || study.Scaling != scaling.Weak {
		t.Errorf("%+v, %s", d, study.Scaling)
	}
	checkNear(t, "the crossing", study.Dominant.From, 208, 0.1)
	checkNear(t, "the run's time", study.Forecast.Prediction.Value, whole(1024, 0), 0.1)
	checkNear(t, "the limit", study.Limits[0].Largest.Value, 312, 0.15)
}

func TestLimitsAndMapsOfAGrid(t *testing.T) {
	time := func(p, n float64) float64 { return n/p + 10 }
	efficiency := func(p, n float64) float64 { return 4 * time(4, n) / (p * time(p, n)) }
	study := ask(t, read(t, measure(0, laws{"total": time}, grid(1000, 2000, 4000, 8000, 16000)...)), scaling.Question{})
	for _, limit := range study.Limits {
		if want := limit.From["n"]/40 + 5; limit.Scaling == scaling.Strong {
			checkNear(t, "the limit", limit.Largest.Value, want, 0.04)
		} else if limit.Largest.Low < limit.Horizon {
			t.Errorf("weak scaling is perfect: %+v", limit)
		}
	}
	if len(study.Limits) != 6 || len(study.RunsToAdd) > 0 {
		t.Errorf("%v, %v", study.Limits, study.RunsToAdd)
	}
	m := study.Maps
	checkNear(t, "efficiency", *m.Efficiency[1][2], efficiency(16, 2000), 1e-9)
	checkNear(t, "with size", *m.WithSize[1][2], efficiency(16, 4000)-efficiency(16, 2000), 1e-9)
	checkNear(t, "with ranks", *m.WithRanks[1][2], efficiency(32, 2000)-efficiency(16, 2000), 1e-9)
	checkNear(t, "with both", *m.WithBoth[1][2], efficiency(32, 4000)-efficiency(16, 2000), 1e-9)
}

func TestASizeInStepWithTheRanksIsWeakScaling(t *testing.T) {
	places := [][2]float64{{2, 200}, {4, 400}, {8, 800}, {16, 1600}, {32, 3200}}
	experiment := read(t, measure(0, laws{"total": func(p, _ float64) float64 { return 19 + math.Log2(p) }}, places...))
	study := ask(t, experiment, scaling.Question{})
	if study.Scaling != scaling.Weak || study.ScalingGuessed || study.Target["n"] != 25600 {
		t.Errorf("%+v", study)
	}
	checkNear(t, "the limit", study.Limits[0].Largest.Value, 64, 0.02)
	if _, err := scaling.Of(experiment, scaling.Question{At: map[string]float64{"n": 5}}); err == nil {
		t.Error("a tied parameter was set apart")
	}
}

func TestACallpathThatIncludesOthersCountsOnce(t *testing.T) {
	for own, want := range map[float64]float64{2: 532, 0: 530, -1: 531} { // with -1 it has only its own time, as Score-P gives it
		of := laws{"main->solve": func(p, _ float64) float64 { return 10 + p }, "main->io": func(_, _ float64) float64 { return 8 }}
		if of["main"] = func(p, _ float64) float64 { return 18 + p + own }; own < 0 {
			of["main"] = func(_, _ float64) float64 { return 1 }
		}
		study := ask(t, read(t, measure(0.01, of, grid(0)...)), scaling.Question{})
		checkNear(t, "the forecast", study.Forecast.Prediction.Value, want, 0.05)
		if study.Dominant.Callpath != "main->solve" || study.Dominant.Share < 0.9 {
			t.Errorf("%+v", study.Dominant)
		}
	}
}

func TestPartsThatOutgrowTheWholeOnPoorModelsGetAWarning(t *testing.T) {
	of := laws{"total": func(_, _ float64) float64 {
		return 100
	}, "wild": func(p, _ float64) float64 { return p * p / 100 * (1 + math.Mod(math.Log2(p), 2)/2) }}
	if notes := ask(t, read(t, measure(0, of, grid(0)...)), scaling.Question{}).Notes; !hasNote(notes, scaling.PartsFarAbove) {
		t.Error(notes)
	}
}

func TestWhatParametersStandFor(t *testing.T) {
	falling, flat := func(p, _ float64) float64 { return 1 + 100/p }, func(_, n float64) float64 { return n }
	for _, trial := range []struct {
		p, n, want string
		note       scaling.NoteKind
		law        func(p, n float64) float64
		sizes      []float64
	}{
		{"threads", "ranks", "over ranks, strong, 5 limits", 0, func(p, n float64) float64 {
			return 100 / p / n
		}, []float64{1, 2, 4, 8, 16}},
		{"n", "", "0 limits", scaling.RanksUnknown, falling, []float64{0}},
		{"p", "n", "over p, strong, 1 limits", 0, falling, []float64{100}},
		{"p", "n", "over p, strong", scaling.SizeMayBePerRank, flat, []float64{100}},
		{"p", "n", "over p, strong", scaling.SizeMayBePerRank, flat, []float64{100, 200, 400, 800, 1600}},
	} {
		lines := strings.NewReplacer(`"p"`, strconv.Quote(trial.p), `"n"`,
			strconv.Quote(trial.n)).Replace(measure(0, laws{"f": trial.law}, grid(trial.sizes...)...))
		study := ask(t, read(t, lines), scaling.Question{})
		got := fmt.Sprintf("over %s, %s, %d limits", study.Over, study.Scaling, len(study.Limits))
		if !strings.Contains(got, trial.want) || !hasNote(study.Notes, trial.note) {
			t.Errorf("got %s and %v, want %s and %v", got, study.Notes, trial.want, trial.note)
		}
	}
}

// The growth is a third over the whole range, so 5% of noise in 15 runs can truly hide it, but only about once in a hundred.
func TestRepeatsThatAgreeByChanceDoNotHideGrowth(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var lines strings.Builder
	for i := range 300 {
		for p := 4.0; p <= 64; p *= 2 {
			lines.WriteString(synthetic.Line(random, fmt.Sprint(`"p":`, p), strconv.Itoa(i), 10+math.Log2(p), 0.05, 3))
		}
	}
	models := ask(t, read(t, lines.String()), scaling.Question{}).Models
	if flat := slices.DeleteFunc(models, func(model *scaling.Model) bool { return len(model.Terms) > 0 }); len(flat) > 4 {
		t.Errorf("%d of 300 are taken for constants", len(flat))
	}
}

func TestRunsToAdd(t *testing.T) {
	for want, places := range map[string][][2]float64{
		"[map[p:8] map[p:16] map[p:32] map[p:64]]": {{4}},
		"[map[p:40] map[p:50]]":                    {{10}, {20}, {30}},
		"[map[n:1600 p:16] map[n:3200 p:32]]":      {{2, 200}, {4, 400}, {8, 800}},
		"[map[n:160 p:4] map[n:80 p:64]]":          append(grid(10), [2]float64{4, 20}, [2]float64{4, 40}, [2]float64{4, 80}),
	} {
		study := ask(t, read(t, measure(0, laws{"f": func(p, _ float64) float64 { return p }}, places...)), scaling.Question{})
		if got := fmt.Sprint(study.RunsToAdd); got != want || (len(study.Models) == 0) != (len(places) < 3) {
			t.Errorf("got %s and %d models, want %s", got, len(study.Models), want)
		}
	}
}

func TestLinesAsPeopleWriteThem(t *testing.T) {
	got := read(t, "\ufeff"+`{"params":{"b":1,"a":2},"value":1}`+"\r\n\n# note\n"+
		` {"value":["2.5", 3e0], "params":{"a":"2","b":1.0}, "extra":true, "metric":null}`+
		"\n"+`{"params":{"b":3,"a":2},"callpath":"x->y","metric":"m","value":4}`)
	const want = `{"params":{"b":1},"fixed":{"a":2},"callpath":"<root>","metric":"<default>","value":[1,2.5,3]}
{"params":{"b":3},"fixed":{"a":2},"callpath":"x->y","metric":"m","value":[4]}
`
	for _, experiment := range []*scaling.Experiment{got, read(t, want)} {
		if difference := cmp.Diff(want, string(experiment.Lines())); difference != "" {
			t.Error(difference)
		}
	}
}

func TestABadLineIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{"params":{"p":1},"value":1`:               "one whole JSON object",
		`{"params":{"p":1},"value":NaN}`:            "one whole JSON object",
		`[1]`:                                       "one whole JSON object",
		`{"params":{"p":1}}`:                        `no "value"`,
		`{"params":{"p":1},"value":null}`:           `"null" is not a number`,
		`{"params":{"p":1},"value":[]}`:             `"[]" is not a number`,
		`{"params":{"p":1},"value":"1,5"}`:          `"1,5" is not a number`,
		`{"params":[1],"value":1}`:                  `no "params"`,
		`{"params":{"p":"big"},"value":1}`:          `the parameter "p": "big" is not a number`,
		`{"params":{"q":1},"value":1}`:              `its parameters are "q", but those before it have "p"`,
		`{"params":{"p":1,"p":2},"value":1}`:        "twice",
		`{"params":{"p":1},"value":1,"metric":[1]}`: `"metric" should be a string`,
	} {
		err := new(scaling.Experiment).Read(strings.NewReader(`{"params":{"p":1},"value":1}` + "\n\n" + line))
		if err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestOddValuesGiveFiniteAnswers(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	odd := []float64{0, 0, 1, 1, 2, 3, 8, 0.5, -1, -7, 1e-100, 1e100, 1e9}
	pick := func() float64 { return odd[random.IntN(len(odd))] }
	for trial := range 150 {
		var lines strings.Builder
		for range 3 + random.IntN(12) {
			params := fmt.Sprint([]string{`"p":`, `"size":`, `"x":`}[trial%3], pick())
			if trial%2 == 0 {
				params += fmt.Sprint(`,"n":`, pick())
			}
			lines.WriteString(synthetic.Line(random, params,
				[]string{"run", "MPI_Send", "MPI_Send->f"}[random.IntN(1+trial/6%3)], pick(), 0, 1))
		}
		if _, err := json.Marshal(ask(t, read(t, lines.String()), scaling.Question{})); err != nil {
			t.Fatalf("%v:\n%s", err, &lines)
		}
	}
}

// hasNote takes the kind 0 to mean that there is no note at all.
func hasNote(notes []scaling.Note, kind scaling.NoteKind) bool {
	return kind == 0 && len(notes) == 0 || slices.ContainsFunc(notes, func(note scaling.Note) bool { return note.Kind == kind })
}

func TestEachSourceGivesItsRunsOfTheMainProgram(t *testing.T) {
	var experiment scaling.Experiment
	add := func(source string, ranks int, seconds map[string]time.Duration) {
		p := &profile.Profile{}
		for program, length := range seconds {
			rank := profile.Rank{Run: length * time.Second, Finished: source != "killed"}
			p.Worlds = append(p.Worlds, &profile.World{Program: program, Size: ranks, Ranks: slices.Repeat([]profile.Rank{rank}, ranks)})
		}
		experiment.AddProfile(source, p, 0)
	}
	add("small", 2, map[string]time.Duration{"mesh": 9, "solve": 5}) // where the other program takes longer
	add("large", 8, map[string]time.Duration{"mesh": 1, "solve": 20})
	add("renamed", 4, map[string]time.Duration{"solve4": 7})
	add("killed", 16, map[string]time.Duration{"solve": 1})
	add("empty", 1, nil)
	if err := experiment.ChooseRuns(""); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(experiment.Series[0].Points); got != "[{[2] [5]} {[4] [7]} {[8] [20]}]" {
		t.Errorf("the runs' times are %s", got)
	}
	for _, kind := range []scaling.NoteKind{scaling.NoProgram, scaling.Killed, scaling.MixedPrograms, scaling.OtherPrograms} {
		if !hasNote(experiment.Notes, kind) {
			t.Errorf("no note of kind %d in %v", kind, experiment.Notes)
		}
	}
}
