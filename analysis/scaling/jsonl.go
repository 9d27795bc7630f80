package scaling

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const exampleLine = `{"params":{"p":64},"callpath":"solve","metric":"time","value":1.5}`

var stringOrSemicolon = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|;`)

// readRecord takes a line of JSON Lines, or one of TaLPas, which has semicolons for commas and "parameters" for "params".
func (e *Experiment) readRecord(line []byte) error {
	if bytes.ContainsRune(line, ';') {
		line = stringOrSemicolon.ReplaceAllFunc(line, func(match []byte) []byte {
			if match[0] == ';' {
				return []byte(",")
			}
			return match
		})
	}
	var record struct {
		Params, Parameters, Fixed, Value json.RawMessage
		Callpath, Metric                 string
	}
	if err := json.Unmarshal(line, &record); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return fmt.Errorf("%q should be a string", strings.ToLower(wrong.Field))
		}
		return fmt.Errorf("%w; each line should be one whole JSON object, like %s", err, exampleLine)
	}
	var names []string
	var place []float64
	for _, object := range []json.RawMessage{record.Params, record.Parameters, record.Fixed} {
		for name, raw := range membersOf(object) {
			value, err := readNumber(raw)
			if err != nil {
				return fmt.Errorf("the parameter %.60q: %w", name, err)
			}
			names, place = append(names, name), append(place, value)
		}
	}
	if len(names) == 0 {
		return errors.New(`it has no "params", such as {"p":64}`)
	}
	if record.Value == nil {
		return errors.New(`it has no "value"`)
	}
	values, err := readNumbers(record.Value)
	if err != nil {
		return fmt.Errorf("the value %w", err)
	}
	return e.addRead(names, place, record.Callpath, record.Metric, values)
}

// Lines returns Extra-P's JSON Lines. Extra-P cannot model a parameter that is fixed or follows another,
// so those go under a key that it ignores.
func (e *Experiment) Lines() []byte {
	space := spaceOf(e, "")
	inParams, inFixed := space.free, []int{}
	for i := range e.Parameters {
		if len(space.free) == 0 {
			inParams = append(inParams, i)
		} else if space.parameters[i].Role != Modelled {
			inFixed = append(inFixed, i)
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for _, series := range e.Series {
		for _, point := range series.Points {
			_ = encoder.Encode(struct { // all numbers are finite
				Params   json.RawMessage `json:"params"`
				Fixed    json.RawMessage `json:"fixed,omitempty"`
				Callpath string          `json:"callpath"`
				Metric   string          `json:"metric"`
				Value    []float64       `json:"value"`
			}{e.object(point.At, inParams), e.object(point.At, inFixed), series.Callpath, series.Metric, point.Values})
		}
	}
	return out.Bytes()
}

func (e *Experiment) object(place []float64, parameters []int) json.RawMessage {
	if len(parameters) == 0 {
		return nil
	}
	var members []string
	for _, i := range parameters {
		name, _ := json.Marshal(e.Parameters[i])
		value, _ := json.Marshal(place[i])
		members = append(members, string(name)+":"+string(value))
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}
