// Package scaling models how measurements grow with ranks and problem size, as Extra-P does, and forecasts larger runs.
package scaling

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"commprof/profile"
)

// MaxParameters is how many parameters may vary.
const MaxParameters = 4

// Names that a study of profiles uses. A site's callpath is its call's, the separator, and its place.
const (
	Ranks = "ranks"
	Size  = "size"

	WholeRun   = "run"
	OutsideMPI = "outside MPI"
	Separator  = "->"

	Time      = "time"
	Count     = "count"
	BytesSent = "bytes_sent"
)

// Experiment is measurements over some parameters. The zero value is empty.
type Experiment struct {
	Parameters []string
	Series     []*Series
	Program    string // empty unless there are profiles, whose time is in seconds
	Notes      []Note

	byName       map[[2]string]*Series
	metrics      map[string]string // their spellings, by the name in small letters
	measurements int
	runs         []run // of profiles, until ChooseRuns
}

// Series is one metric of one callpath.
type Series struct {
	Callpath, Metric string
	Points           []Point // ascending
}

// Point is the repeated measurements at one place.
type Point struct {
	At     []float64 // by parameter
	Values []float64
}

// add takes the parameters in any order, but always the same ones. The first measurement's order is kept.
func (e *Experiment) add(names []string, at map[string]float64, callpath, metric string, values ...float64) error {
	if e.byName == nil {
		e.Parameters, e.byName = names, map[[2]string]*Series{}
	}
	var place []float64
	for _, name := range e.Parameters {
		if value, found := at[name]; found {
			place = append(place, value)
		}
	}
	if len(place) != len(e.Parameters) || len(place) != len(at) {
		return fmt.Errorf("its parameters are %s, but those before it have %s", Quoted(slices.Sorted(maps.Keys(at))), Quoted(e.Parameters))
	}
	series := e.byName[[2]string{callpath, metric}]
	if series == nil {
		series = &Series{Callpath: callpath, Metric: metric}
		e.Series, e.byName[[2]string{callpath, metric}] = append(e.Series, series), series
	}
	i, found := series.search(place)
	if !found {
		series.Points = slices.Insert(series.Points, i, Point{At: place})
	}
	series.Points[i].Values = append(series.Points[i].Values, values...)
	e.measurements += len(values)
	return nil
}

func (s *Series) search(place []float64) (int, bool) {
	return slices.BinarySearchFunc(s.Points, place, func(point Point, place []float64) int { return slices.Compare(point.At, place) })
}

// valuesAt is empty where nothing was measured.
func (s *Series) valuesAt(place []float64) []float64 {
	if i, found := s.search(place); found {
		return s.Points[i].Values
	}
	return nil
}

// places lists where anything was measured, in ascending order.
func (e *Experiment) places() [][]float64 {
	var places [][]float64
	for _, series := range e.Series {
		for _, point := range series.Points {
			places = append(places, point.At)
		}
	}
	slices.SortFunc(places, slices.Compare)
	return slices.CompactFunc(places, slices.Equal)
}

// Quoted lists names that come from a user.
func Quoted(names []string) string {
	var list []string
	for _, name := range names {
		list = append(list, fmt.Sprintf("%.60q", name))
	}
	return strings.Join(list, ", ")
}

func distinct(places [][]float64, parameter int) []float64 {
	var values []float64
	for _, place := range places {
		values = append(values, place[parameter])
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// CallOf returns the MPI function that a callpath starts with, if it does, and the place that follows.
func CallOf(callpath string) (call, place string) {
	call, place, _ = strings.Cut(callpath, Separator)
	if initial := len("MPI_S"); len(call) > initial { // Fortran's tools write MPI_SEND and mpi_send
		call = strings.ToUpper(call[:initial]) + strings.ToLower(call[initial:])
	}
	if profile.TraitsOf(call).Family == "" {
		return "", ""
	}
	return call, place
}
