package scaling

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"commprof/internal/textfile"
)

// Extra-P's names for what a line leaves out.
const (
	DefaultCallpath = "<root>"
	DefaultMetric   = "<default>"
)

const exampleLine = `{"params":{"p":64},"callpath":"solve","metric":"time","value":1.5}`

// ReadLines adds the measurements of a file in Extra-P's JSON Lines.
func (e *Experiment) ReadLines(in io.Reader) error {
	const longestLine = 16 << 20
	lines := bufio.NewScanner(textfile.Reader(in))
	lines.Buffer(nil, longestLine)
	read := 0
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))) // files that were joined keep their marks
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		if read++; read == 1 && line[0] != '{' {
			return fmt.Errorf("line %d: it is neither a profile nor Extra-P's JSON Lines, such as %s", number, exampleLine)
		}
		if err := e.readLine(line); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.New("a line is longer than 16 MiB")
	}
	if lines.Err() == nil && read == 0 {
		return errors.New("it holds no measurements; a line should be like " + exampleLine)
	}
	return lines.Err()
}

func (e *Experiment) readLine(line []byte) error {
	var record struct {
		Params, Fixed, Value json.RawMessage
		Callpath, Metric     string
	}
	if err := json.Unmarshal(line, &record); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return fmt.Errorf("%q should be a string", strings.ToLower(wrong.Field))
		}
		return fmt.Errorf("%w; each line should be one whole JSON object, like %s", err, exampleLine)
	}
	names, at, err := readParameters(record.Params, record.Fixed)
	if err != nil {
		return err
	}
	if record.Value == nil {
		return errors.New(`it has no "value"`)
	}
	var list []json.RawMessage
	if json.Unmarshal(record.Value, &list) != nil || len(list) == 0 {
		list = []json.RawMessage{record.Value}
	}
	values := make([]float64, len(list))
	for i, raw := range list {
		if values[i], err = readNumber(raw); err != nil {
			return fmt.Errorf("the value %w", err)
		}
	}
	return e.add(names, at, cmp.Or(strings.TrimSpace(record.Callpath), DefaultCallpath),
		cmp.Or(strings.TrimSpace(record.Metric), DefaultMetric), values...)
}

// readParameters keeps the names in their order, which a map would lose.
func readParameters(objects ...json.RawMessage) (names []string, at map[string]float64, err error) {
	at = map[string]float64{}
	for _, object := range objects {
		members := json.NewDecoder(bytes.NewReader(object))
		if start, _ := members.Token(); start != json.Delim('{') {
			break
		}
		for members.More() { // the line is valid JSON
			key, _ := members.Token()
			name, _ := key.(string)
			var raw json.RawMessage
			_ = members.Decode(&raw)
			if _, twice := at[name]; twice {
				return nil, nil, fmt.Errorf("it has the parameter %.60q twice", name)
			}
			if at[name], err = readNumber(raw); err != nil {
				return nil, nil, fmt.Errorf("the parameter %.60q: %w", name, err)
			}
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, nil, errors.New(`it has no "params", such as {"p":64}`)
	}
	return names, at, nil
}

// readNumber also takes a number in quotes, as shell scripts write it.
func readNumber(raw json.RawMessage) (float64, error) {
	text := string(raw)
	if raw[0] == '"' {
		_ = json.Unmarshal(raw, &text)
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(math.Abs(value) <= 1e100) || value != 0 && math.Abs(value) < 1e-100 {
		return 0, fmt.Errorf("%.40q is not a number such as 1.5 or 2e6, within 1e-100 to 1e100", text)
	}
	return value, nil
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
