package scaling

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// textFile is what the lines of Extra-P's text format have said so far.
type textFile struct {
	*Experiment
	names            []string
	points           [][]float64
	callpath, metric string
	data             int // DATA lines since the last REGION or METRIC, each for the next point
	hasData          bool
}

func isSection(word string) bool {
	return slices.Contains([]string{"PARAMETER", "POINTS", "METRIC", "REGION", "DATA"}, word)
}

// firstWord gives it in capitals.
func firstWord(line string) (word, rest string) {
	end := strings.IndexFunc(line+" ", unicode.IsSpace)
	return strings.ToUpper(line[:end]), strings.Join(strings.Fields(line[end:]), " ")
}

func (e *Experiment) readText(text []byte) error {
	file := textFile{Experiment: e}
	if err := eachLine(text, file.readLine); err != nil {
		return err
	}
	if !file.hasData {
		return errors.New("it has no DATA line")
	}
	return file.endRegion()
}

func (f *textFile) readLine(line []byte) (err error) {
	switch word, rest := firstWord(string(line)); word {
	case "PARAMETER", "POINTS":
		if err = f.endRegion(); f.hasData { // another file was joined to this one
			*f = textFile{Experiment: f.Experiment}
		}
		if word == "POINTS" {
			return errors.Join(err, f.readPoints(rest))
		}
		f.names = append(f.names, strings.Fields(rest)...)
	case "METRIC":
		err = f.endRegion()
		f.metric = rest
	case "REGION":
		err = f.endRegion()
		f.callpath = rest
	case "DATA":
		return f.readData(rest)
	default:
		return fmt.Errorf("%.40q is none of PARAMETER, POINTS, METRIC, REGION and DATA", word)
	}
	return err
}

// endRegion refuses one with lines missing, as nothing says which points lack theirs.
func (f *textFile) endRegion() error {
	if f.data != 0 && f.data != len(f.points) {
		return fmt.Errorf("the region %.60q needs a DATA line for each of the %d points, and ends after %d",
			f.callpath, len(f.points), f.data)
	}
	f.data = 0
	return nil
}

// readPoints takes "4 8", "(4 100) (8 100)" and "((4) (100)) ((8) (100))".
func (f *textFile) readPoints(list string) error {
	if len(f.names) == 0 {
		return errors.New("a PARAMETER line must come before POINTS")
	}
	var point []float64
	depth := 0
	for token := range strings.FieldsSeq(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(list)) {
		switch token {
		case "(":
			depth++
		case ")":
			depth--
		default:
			value, err := parseNumber(token)
			if err != nil {
				return fmt.Errorf("the point %w", err)
			}
			point = append(point, value)
		}
		if depth > 0 {
			continue
		}
		if len(point) != len(f.names) {
			return fmt.Errorf("the point %v needs one number for each of the parameters %s, within one pair of brackets",
				point, Quoted(f.names))
		}
		f.points, point = append(f.points, point), nil
	}
	if depth != 0 {
		return errors.New("a bracket is not closed")
	}
	return nil
}

func (f *textFile) readData(list string) (err error) {
	if f.data == len(f.points) {
		return fmt.Errorf("there are more DATA lines than the %d POINTS; a REGION or METRIC line must come before the next ones", f.data)
	}
	words := strings.Split(list, " ")
	values := make([]float64, len(words))
	for i, word := range words {
		if values[i], err = parseNumber(word); err != nil {
			return fmt.Errorf("the value %w", err)
		}
	}
	f.data, f.hasData = f.data+1, true
	return f.addRead(f.names, f.points[f.data-1], f.callpath, f.metric, values)
}
