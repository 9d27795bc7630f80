package scaling

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// readDocument takes both of Extra-P's JSON formats. Only the older has "callpaths".
func (e *Experiment) readDocument(text []byte) error {
	var either struct{ Callpaths json.RawMessage }
	if err := decode(text, &either); err != nil {
		return err
	}
	before := e.measurements
	read := e.readNested
	if either.Callpaths != nil {
		read = e.readNumbered
	}
	if err := read(text); err != nil || e.measurements > before {
		return err
	}
	return errors.New(`its "measurements" hold none`)
}

// decode names the line of a mistake.
func decode(text []byte, into any) error {
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	err := json.Unmarshal(text, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: Extra-P's JSON has no %s in %q", lineAt(wrong.Offset), wrong.Value, strings.ToLower(wrong.Field))
	} else if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: it is not JSON: %w", lineAt(broken.Offset), err)
	}
	return err
}

func (e *Experiment) readNested(text []byte) error {
	var file struct {
		Parameters   []string
		Measurements json.RawMessage
	}
	if err := decode(text, &file); err != nil {
		return err
	}
	for callpath, metrics := range membersOf(file.Measurements) {
		for metric, list := range membersOf(metrics) {
			if err := e.readSeries(file.Parameters, callpath, metric, list); err != nil {
				return fmt.Errorf("%.60q of %.60q: %w", metric, callpath, err)
			}
		}
	}
	return nil
}

func (e *Experiment) readSeries(names []string, callpath, metric string, list json.RawMessage) error {
	var points []struct{ Point, Values json.RawMessage }
	if json.Unmarshal(list, &points) != nil {
		return errors.New(`it should be a list such as [{"point":[64],"values":[1.5]}]`)
	}
	for i, point := range points {
		place, err := readNumbers(point.Point)
		if err != nil {
			return fmt.Errorf(`item %d: the "point" %w`, i+1, err)
		}
		values, err := readNumbers(point.Values)
		if err != nil {
			return fmt.Errorf(`item %d: in "values", %w`, i+1, err)
		}
		if err := e.addRead(names, place, callpath, metric, values); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

// numberedFile is the older format, in which a measurement refers to all else by ids.
type numberedFile struct {
	Parameters, Callpaths, Metrics []named
	Coordinates                    []struct {
		ID    int
		Pairs []struct {
			Parameter int             `json:"parameter_id"`
			Value     json.RawMessage `json:"parameter_value"`
		} `json:"parameter_value_pairs"`
	}
	Measurements []struct {
		Callpath   int `json:"callpath_id"`
		Coordinate int `json:"coordinate_id"`
		Metric     int `json:"metric_id"`
		Value      json.RawMessage
	}
}

type named struct {
	ID   int
	Name string
}

func byID(list []named) map[int]string {
	names := map[int]string{}
	for _, item := range list {
		names[item.ID] = item.Name
	}
	return names
}

func (e *Experiment) readNumbered(text []byte) error {
	var file numberedFile
	if err := decode(text, &file); err != nil {
		return err
	}
	names, places, err := file.places()
	if err != nil {
		return err
	}
	callpaths, metrics := byID(file.Callpaths), byID(file.Metrics)
	for i, m := range file.Measurements {
		callpath, hasCallpath := callpaths[m.Callpath]
		metric, hasMetric := metrics[m.Metric]
		if !hasCallpath || !hasMetric || places[m.Coordinate] == nil {
			return fmt.Errorf("measurement %d: its callpath_id, metric_id or coordinate_id is not in the file's lists", i+1)
		}
		values, err := readNumbers(m.Value)
		if err == nil {
			err = e.addRead(names, places[m.Coordinate], callpath, metric, values)
		}
		if err != nil {
			return fmt.Errorf("measurement %d: %w", i+1, err)
		}
	}
	return nil
}

// places gives each coordinate's values in the order of the names.
func (f *numberedFile) places() (names []string, places map[int][]float64, err error) {
	slices.SortFunc(f.Parameters, func(a, b named) int { return cmp.Compare(a.ID, b.ID) })
	for _, parameter := range f.Parameters {
		names = append(names, parameter.Name)
	}
	places = map[int][]float64{}
	for _, coordinate := range f.Coordinates {
		given := map[int]json.RawMessage{}
		for _, pair := range coordinate.Pairs {
			given[pair.Parameter] = pair.Value
		}
		for _, parameter := range f.Parameters {
			value, err := readNumber(given[parameter.ID])
			if err != nil {
				return nil, nil, fmt.Errorf("coordinate %d: the parameter %.60q: %w", coordinate.ID, parameter.Name, err)
			}
			places[coordinate.ID] = append(places[coordinate.ID], value)
		}
	}
	return names, places, nil
}
