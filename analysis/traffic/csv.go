package traffic

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"commprof/profile"
)

// layoutBytes is how much of a file's start is searched for its header.
const layoutBytes = 16 << 10

// layout says where a file keeps its numbers.
type layout struct {
	separator rune
	columns   [3]int // of from, to and bytes
	width     int    // of the header or first row
	firstLine int    // of the data
}

// ReadCSV reads rows of from,to,bytes. Ranks count from 0, and the highest gives the size of the world.
func ReadCSV(in io.Reader) (Matrix, error) {
	text := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), layoutBytes)
	start, err := text.Peek(layoutBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return Matrix{}, err
	}
	form, err := findLayout(start)
	if err != nil {
		return Matrix{}, err
	}
	for range form.firstLine - 1 {
		_, _ = text.ReadSlice('\n') // already in the buffer
	}
	return form.read(newReader(text, form.separator))
}

func newReader(in io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(in)
	reader.Comma, reader.FieldsPerRecord = separator, -1
	reader.TrimLeadingSpace, reader.ReuseRecord = separator != '\t', true
	return reader
}

// findLayout goes by the first line that names the columns or starts with two numbers. Any before it are titles.
func findLayout(start []byte) (layout, error) {
	if bytes.IndexByte(start, 0) >= 0 {
		return layout{}, errors.New("it is not text: save it as CSV, in UTF-8")
	}
	lines := strings.Split(string(start), "\n")
	if strings.Count(lines[0], "\r") > 1 {
		return layout{}, errors.New("its lines end in a carriage return alone: save it with Unix or Windows line ends")
	}
	for i, line := range lines {
		for _, separator := range ",;\t| " {
			fields, _ := newReader(strings.NewReader(strings.TrimPrefix(line, "#")), separator).Read()
			fields = trimmed(fields)
			if columns, named := namedColumns(fields); named {
				return layout{separator, columns, len(fields), i + 2}, nil
			}
			if len(fields) < 2 || line[0] == '#' || !isNumber(fields[0]) || !isNumber(fields[1]) {
				continue
			}
			if len(fields) != 3 {
				return layout{}, fmt.Errorf("line %d has %d columns, and no header above it names from, to and bytes", i+1, len(fields))
			}
			return layout{separator, [3]int{0, 1, 2}, 3, i + 1}, checkTitles(lines[:i], separator)
		}
	}
	return layout{}, errors.New("it has no rows of from,to,bytes")
}

// checkTitles refuses to pass over what may be a damaged first row, or a header whose order is unknown.
func checkTitles(lines []string, separator rune) error {
	for i, line := range lines {
		if fields, _ := newReader(strings.NewReader(line), separator).Read(); len(trimmed(fields)) >= 3 && !isComment(fields) {
			return fmt.Errorf("line %d: %.60q is neither three numbers nor a header that names from, to and bytes", i+1, strings.TrimSpace(line))
		}
	}
	return nil
}

func namedColumns(fields []string) (columns [3]int, named bool) {
	for i, names := range []string{"from|source|src|sender", "to|destination|dest|dst|target|receiver", "(total|sent)?[ _]?bytes|size|volume"} {
		name := regexp.MustCompile(`(?i)^(` + names + `)[ _]?(rank|sent|\(b(ytes)?\))?$`)
		if columns[i] = slices.IndexFunc(fields, name.MatchString); columns[i] < 0 {
			return columns, false
		}
	}
	return columns, true
}

// trimmed drops the space around fields, and the empty ones that a spreadsheet adds to a row's end.
func trimmed(fields []string) []string {
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// isComment is false for a row that starts with a spreadsheet's error, such as #N/A.
func isComment(fields []string) bool {
	return strings.HasPrefix(fields[0], "#") && (len(fields) == 1 || !regexp.MustCompile(`^#+([A-Z][A-Z/0]+[!?]?|#)$`).MatchString(fields[0]))
}

func isNumber(field string) bool {
	_, err := strconv.ParseFloat(field, 64)
	return err == nil
}

func (l layout) read(reader *csv.Reader) (Matrix, error) {
	var matrix Matrix
	var total uint64
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return matrix, nil
		}
		if failure, ok := errors.AsType[*csv.ParseError](err); ok {
			return Matrix{}, fmt.Errorf("line %d: %w", l.firstLine-1+failure.StartLine, failure.Err)
		} else if err != nil {
			return Matrix{}, err
		}
		if fields = trimmed(fields); len(fields) == 0 || isComment(fields) {
			continue
		}
		edge, err := l.edge(fields)
		if total += edge.Bytes; total < edge.Bytes {
			err = errors.New("the bytes add up to more than 64 bits can hold")
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return Matrix{}, fmt.Errorf("line %d: %w", l.firstLine-1+line, err)
		}
		if len(matrix.Edges) == cap(matrix.Edges) {
			matrix.Edges = slices.Grow(matrix.Edges, len(matrix.Edges)) // append's small steps would copy a large file many times
		}
		matrix.Edges = append(matrix.Edges, edge)
		matrix.Ranks = max(matrix.Ranks, int(edge.From)+1, int(edge.To)+1)
	}
}

func (l layout) edge(fields []string) (Edge, error) {
	if len(fields) <= slices.Max(l.columns[:]) || len(fields) > l.width {
		return Edge{}, fmt.Errorf("expected %d values separated by %q, and found %d", l.width, l.separator, len(fields))
	}
	var values [3]uint64
	for i, name := range [...]string{"from", "to", "bytes"} {
		field, ok := fields[l.columns[i]], false
		if values[i], ok = wholeNumber(field); !ok {
			return Edge{}, fmt.Errorf("%s is %.40q: write a whole number from 0 up, with no unit or separator of thousands", name, field)
		}
	}
	if rank := max(values[0], values[1]); rank >= profile.MaxWorldSize {
		return Edge{}, fmt.Errorf("rank %d is beyond the limit of %d ranks", rank, profile.MaxWorldSize)
	}
	return Edge{int32(values[0]), int32(values[1]), values[2]}, nil
}

// wholeNumber also takes 12.0 and 1,5E+09. It refuses 12.000 and 12,000, which may be twelve or twelve thousand.
func wholeNumber(field string) (uint64, bool) {
	if value, err := strconv.ParseUint(field, 10, 64); err == nil {
		return value, true
	}
	field = strings.Replace(field, ",", ".", 1)
	if whole, decimals, _ := strings.Cut(field, "."); len(whole) <= 3 && decimals == "000" {
		return 0, false
	}
	value, err := strconv.ParseFloat(field, 64)
	return uint64(value), err == nil && value >= 0 && value < math.MaxUint64 && value == math.Trunc(value)
}
