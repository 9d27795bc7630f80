package scaling

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"

	"commprof/internal/textfile"
)

// Extra-P's names for what a file leaves out.
const (
	DefaultCallpath = "<root>"
	DefaultMetric   = "<default>"
)

const mostFileBytes = 256 << 20

var measurementsKey = regexp.MustCompile(`(?i)"measurements"\s*:\s*[\[{]`)

// Read adds the measurements of a file in Extra-P's text, JSON, JSON Lines or TaLPas format.
func (e *Experiment) Read(in io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(textfile.Reader(in), mostFileBytes+1))
	if err != nil {
		return err
	}
	if len(text) > mostFileBytes {
		return fmt.Errorf("it is larger than %d MiB", mostFileBytes>>20)
	}
	for number, line := range linesOf(text) {
		switch word, _ := firstWord(string(line)); {
		case line[0] == '{' && measurementsKey.Match(text):
			return e.readDocument(text)
		case line[0] == '{':
			return eachLine(text, e.readRecord)
		case isSection(word):
			return e.readText(text)
		}
		return fmt.Errorf("line %d: it is neither a profile nor one of Extra-P's files, which have lines such as PARAMETER p or %s",
			number, exampleLine)
	}
	return errors.New("it holds no measurements; a line should be like " + exampleLine)
}

// linesOf numbers the lines, and passes over empty ones and comments.
func linesOf(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(text) {
			number++
			line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))) // files that were joined keep their marks
			if len(line) > 0 && line[0] != '#' && !yield(number, line) {
				return
			}
		}
	}
}

func eachLine(text []byte, read func(line []byte) error) error {
	for number, line := range linesOf(text) {
		if err := read(line); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

// addRead takes a measurement as a file names it. Of metrics that differ only in case, the first spelling stands for all.
func (e *Experiment) addRead(names []string, place []float64, callpath, metric string, values []float64) error {
	if len(place) != len(names) {
		return fmt.Errorf("the point %v needs one number for each of the parameters %s", place, Quoted(names))
	}
	at := map[string]float64{}
	for i, name := range names {
		if _, twice := at[name]; twice {
			return fmt.Errorf("it has the parameter %.60q twice", name)
		}
		at[name] = place[i]
	}
	if callpath = cmp.Or(strings.TrimSpace(callpath), DefaultCallpath); strings.EqualFold(callpath, OutsideMPI) {
		callpath = OutsideMPI
	}
	metric = e.spelling(cmp.Or(strings.TrimSpace(metric), DefaultMetric))
	e.metrics[strings.ToLower(metric)] = metric
	return e.add(names, at, callpath, metric, values...)
}

// spelling gives the experiment's own for a metric.
func (e *Experiment) spelling(metric string) string {
	if e.metrics == nil {
		e.metrics = map[string]string{Time: Time, Count: Count, BytesSent: BytesSent}
	}
	return cmp.Or(e.metrics[strings.ToLower(metric)], metric)
}

func parseNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(math.Abs(value) <= 1e100) || value != 0 && math.Abs(value) < 1e-100 {
		return 0, fmt.Errorf("%.40q is not a number such as 1.5 or 2e6, within 1e-100 to 1e100", text)
	}
	return value, nil
}

// readNumber also takes a number in quotes, as shell scripts write it.
func readNumber(raw json.RawMessage) (float64, error) {
	text := string(raw)
	_ = json.Unmarshal(raw, &text) // it stays as it is unless it is a string
	return parseNumber(text)
}

// readNumbers takes one number, or a list of some.
func readNumbers(raw json.RawMessage) (values []float64, err error) {
	var list []json.RawMessage
	if json.Unmarshal(raw, &list) != nil || len(list) == 0 {
		list = []json.RawMessage{raw}
	}
	values = make([]float64, len(list))
	for i, item := range list {
		if values[i], err = readNumber(item); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// membersOf keeps the order of a valid object's members, which a map would lose. Anything else has none.
func membersOf(object json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		members := json.NewDecoder(bytes.NewReader(object))
		for start, _ := members.Token(); start == json.Delim('{') && members.More(); {
			key, _ := members.Token()
			name, _ := key.(string)
			var value json.RawMessage
			if members.Decode(&value) != nil || !yield(name, value) {
				return
			}
		}
	}
}
