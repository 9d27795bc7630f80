package scaling

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"commprof/internal/stats"
	"commprof/profile"
)

// Kinds of scaling.
const (
	Strong = "strong" // the whole problem stays the same
	Weak   = "weak"   // each rank's part stays the same
)

// Question is what is asked of an experiment. Only Efficiency must be set.
type Question struct {
	Efficiency float64
	At         map[string]float64 // the key "" stands for the main parameter
	Scaling    string
	Ranks      string // the parameter that counts ranks
	Metric     string // the one to forecast
}

// Study is the answer. Without enough measurements it has no models, and no forecast.
type Study struct {
	Program    string      `json:"program,omitempty"`
	Parameters []Parameter `json:"parameters"`
	Points     int         `json:"points"`
	Runs       int         `json:"runs"`
	Confidence float64     `json:"confidence"`

	Over           string             `json:"over,omitempty"` // the main parameter
	Scaling        string             `json:"scaling,omitempty"`
	ScalingGuessed bool               `json:"scaling_guessed,omitempty"`
	Target         map[string]float64 `json:"target,omitempty"`

	Models    []*Model             `json:"models"`
	Forecast  *Forecast            `json:"forecast"`
	Dominant  *Dominant            `json:"dominant"`
	Limits    []Limit              `json:"limits"` // the first is along the way to the target
	Maps      *Maps                `json:"maps"`
	RunsToAdd []map[string]float64 `json:"runs_to_add"`
	Repeat    bool                 `json:"repeat"` // no point was measured twice

	Notes  []Note `json:"-"`
	Trends Trends `json:"-"`
}

// analysis is a study in the making.
type analysis struct {
	*Study
	*space
	question Question
	main     int
	target   []float64
	whole    []*Model // add up to the whole run
	measured *Series  // of the whole run
	parts    []*Model // overlap nowhere
}

// Of fails only if the question does not fit the experiment.
func Of(e *Experiment, question Question) (*Study, error) {
	question.Metric = e.spelling(question.Metric)
	a := &analysis{space: spaceOf(e, question.Ranks), question: question}
	a.Study = &Study{
		Program: e.Program, Parameters: a.parameters, Points: len(a.places), Confidence: Confidence,
		Models: []*Model{}, Limits: []Limit{}, RunsToAdd: []map[string]float64{}, Notes: slices.Clone(e.Notes),
	}
	if err := a.check(e); err != nil {
		return nil, err
	}
	for _, place := range a.places {
		repeats := 0
		for _, series := range e.Series {
			repeats = max(repeats, len(series.valuesAt(place)))
		}
		a.Runs += repeats
	}
	a.Repeat = a.Runs == a.Points
	for _, place := range a.missing() {
		a.RunsToAdd = append(a.RunsToAdd, a.named(place))
	}
	main := slices.IndexFunc(a.free, func(parameter int) bool { return len(a.parameters[parameter].Values) >= LeastValues })
	if main < 0 {
		return a.Study, nil
	}
	if err := a.aim(a.free[main]); err != nil {
		return nil, err
	}
	a.model(e)
	a.forecast(cmp.Or(question.Metric, a.mainMetric()))
	return a.Study, nil
}

func (a *analysis) check(e *Experiment) error {
	for _, name := range append(slices.Sorted(maps.Keys(a.question.At)), a.question.Ranks) {
		if name != "" && !slices.Contains(e.Parameters, name) {
			return fmt.Errorf("there is no parameter %q, only %s", name, Quoted(e.Parameters))
		}
	}
	if a.ranks >= 0 && a.least(a.ranks) <= 0 {
		return fmt.Errorf("%q cannot count ranks, as it is %g in a run", a.question.Ranks, a.least(a.ranks))
	}
	var metrics []string
	for _, series := range e.Series {
		metrics = append(metrics, series.Metric)
	}
	if a.question.Metric != "" && !slices.Contains(metrics, a.question.Metric) {
		slices.Sort(metrics)
		return fmt.Errorf("there is no metric %q, only %s", a.question.Metric, Quoted(slices.Compact(metrics)))
	}
	if len(a.free) > MaxParameters {
		return fmt.Errorf("%d parameters vary (%s), and at most %d can be modelled",
			len(a.free), Quoted(pick(e.Parameters, a.free)), MaxParameters)
	}
	return nil
}

func isTime(metric string) bool {
	metric = strings.ToLower(metric)
	return strings.Contains(metric, "time") ||
		slices.Contains([]string{DefaultMetric, "seconds", "s", "t", "duration", "elapsed", "wall", "wallclock"}, metric)
}

// mainMetric is a time if there is one, and else the first.
func (a *analysis) mainMetric() (metric string) {
	for _, model := range a.Models {
		if metric == "" || model.Metric == Time || isTime(model.Metric) && !isTime(metric) {
			metric = model.Metric
		}
	}
	return metric
}

// aim sets the target: by default three doublings beyond the largest run.
func (a *analysis) aim(main int) error {
	const further = 8
	a.main, a.Over, a.target = main, a.parameters[main].Name, a.largest()
	if len(a.question.At) == 0 {
		a.target = a.moved(a.target, a.main, max(further*a.most(a.main), 2*a.most(a.main)-a.least(a.main)))
	}
	for i, parameter := range a.parameters {
		value, given := a.question.At[parameter.Name]
		if !given && i == a.main {
			value, given = a.question.At[""]
		}
		switch {
		case !given:
		case parameter.Role == Modelled:
			a.target = a.moved(a.target, i, value)
		case parameter.Role == Tied:
			return fmt.Errorf("%q changed only together with %q, so it cannot be set apart: give that one alone",
				parameter.Name, a.parameters[a.leader[i]].Name)
		case value != parameter.Values[0]:
			return fmt.Errorf("%q is %g in every run, so nothing is known of other values: add runs that vary it",
				parameter.Name, parameter.Values[0])
		}
	}
	a.Target, a.Trends.Values = a.named(a.target), a.parameters[a.main].Values
	return nil
}

func (a *analysis) model(e *Experiment) {
	models := make([]*Model, len(e.Series))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, series := range e.Series {
		workers.Go(func() error {
			models[i] = a.modelOne(series, e.Parameters)
			return nil
		})
	}
	_ = workers.Wait() // none fails
	var lacking []*Series
	for i, model := range models {
		if model == nil {
			lacking = append(lacking, e.Series[i])
			continue
		}
		model.Prediction = model.at(a.target, true).estimate()
		a.Models = append(a.Models, model)
	}
	if lacking != nil {
		a.note(Note{Kind: TooFewPoints, Series: lacking})
	}
}

// modelOne leaves out a lone rank's communication if it can, as that reaches no one and so follows no law of the others.
func (a *analysis) modelOne(series *Series, names []string) *Model {
	if len(series.Points) < LeastValues {
		return nil
	}
	if call, _ := CallOf(series.Callpath); a.ranks >= 0 && call != "" && profile.TraitsOf(call).Family != profile.FamilyIO {
		alone := func(place []float64) bool { return place[a.ranks] == 1 }
		others := slices.DeleteFunc(slices.Clone(series.Points), func(point Point) bool { return alone(point.At) })
		isOdd := series.Metric == Time && strings.EqualFold(names[a.ranks], Ranks) ||
			!slices.ContainsFunc(series.Points, func(point Point) bool { return alone(point.At) && stats.Mean(point.Values) != 0 })
		if isOdd && len(others) < len(series.Points) && len(a.parameters[a.ranks].Values) > LeastValues && len(others) >= LeastValues {
			model := modelOf(series, others, names, a.free)
			if model != nil && model.isZero == nil {
				model.isZero = alone
			}
			return model
		}
	}
	return modelOf(series, series.Points, names, a.free)
}
