package traffic

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"commprof/internal/textfile"
	"commprof/profile"
)

// The header, or else the first row, must be within so many bytes of a file's start.
const startBytes = 16 << 10

var (
	columnNames = [3]string{"from", "to", "bytes"}
	headings    = [3]*regexp.Regexp{
		heading("from|source|src|sender"), heading("to|destination|dest|dst|target|receiver"),
		heading("(total|sent)?[ _]?bytes|size|volume"),
	}
	spreadsheetError = regexp.MustCompile(`^#+([A-Z][A-Z/0]+[!?]?|#)$`) // such as #N/A, which is no comment
)

func heading(names string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(` + names + `)[ _]?(rank|sent|\(b(ytes)?\))?$`)
}

// table says where a file keeps its numbers.
type table struct {
	separator rune
	columns   [3]int
	width     int
	above     int // lines before the first row
	hasHeader bool
}

// ReadCSV reads rows of from,to,bytes. Ranks count from 0, and the highest gives the size of the world.
func ReadCSV(in io.Reader) (matrix Matrix, err error) {
	text := bufio.NewReaderSize(textfile.Reader(in), startBytes)
	start, err := text.Peek(startBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return Matrix{}, err
	}
	t, err := findTable(string(start))
	if err != nil {
		return Matrix{}, err
	}
	for range t.above {
		_, _ = text.ReadSlice('\n') // already in the buffer
	}
	for rows, total := newReader(text, t.separator), uint64(0); ; {
		fields, err := nextRow(rows)
		if failure, ok := errors.AsType[*csv.ParseError](err); ok {
			return Matrix{}, fmt.Errorf("line %d: %w", t.above+failure.StartLine, failure.Err)
		} else if errors.Is(err, io.EOF) {
			return matrix, nil
		} else if err != nil {
			return Matrix{}, err
		}
		edge, err := t.edge(fields)
		if total += edge.Bytes; total < edge.Bytes {
			err = errors.New("the bytes add up to more than 64 bits can hold")
		}
		if err != nil && !t.hasHeader && len(matrix.Edges) == 0 {
			err = fmt.Errorf("%w; a header must name from, to and bytes", err)
		}
		if err != nil {
			line, _ := rows.FieldPos(0)
			return Matrix{}, fmt.Errorf("line %d: %w", t.above+line, err)
		}
		matrix.add(edge)
	}
}

func newReader(in io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(in)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace, reader.ReuseRecord = separator, -1, separator != '\t', true
	return reader
}

// nextRow passes over comments, the space around fields, and the empty ones that a spreadsheet adds to a row's end.
func nextRow(rows *csv.Reader) ([]string, error) {
	for {
		fields, err := rows.Read()
		width := 0
		for i := range fields {
			if fields[i] = strings.TrimSpace(fields[i]); fields[i] != "" {
				width = i + 1
			}
		}
		if err != nil || width > 0 && (!strings.HasPrefix(fields[0], "#") || width > 1 && spreadsheetError.MatchString(fields[0])) {
			return fields[:width], err
		}
	}
}

// findTable goes by the first line that names the columns or starts with two numbers. Any before it are titles.
func findTable(start string) (table, error) {
	lines := strings.Split(start, "\n")
	if strings.Contains(start, "\x00") || strings.Count(lines[0], "\r") > 1 {
		return table{}, errors.New("it is not text with Unix or Windows line ends: save it as CSV, in UTF-8")
	}
	for i, line := range lines {
		for _, separator := range ",;\t| " {
			split := func(line string) []string {
				fields, _ := nextRow(newReader(strings.NewReader(line), separator))
				return fields
			}
			header := table{separator: separator, above: i + 1, hasHeader: true}
			names := split(strings.TrimPrefix(line, "#"))
			for column, heading := range headings {
				header.columns[column], header.width = slices.IndexFunc(names, heading.MatchString), len(names)
			}
			if !slices.Contains(header.columns[:], -1) {
				return header, nil
			}
			if fields := split(line); len(fields) >= 2 && isNumber(fields[0]) && isNumber(fields[1]) {
				// A line as wide above it is no title, but a damaged row or an unknown header. Reading it will say so.
				first := slices.IndexFunc(lines[:i+1], func(above string) bool { return above == line || len(split(above)) >= 3 })
				return table{separator, [3]int{0, 1, 2}, 3, first, false}, nil
			}
		}
	}
	return table{}, errors.New("it has no rows of from,to,bytes")
}

func isNumber(field string) bool {
	_, err := strconv.ParseFloat(field, 64)
	return err == nil
}

func (t table) edge(fields []string) (Edge, error) {
	if len(fields) <= slices.Max(t.columns[:]) || len(fields) > t.width {
		return Edge{}, fmt.Errorf("expected %d values separated by %q, and found %d", t.width, t.separator, len(fields))
	}
	var values [3]uint64
	for i, name := range columnNames {
		field, ok := fields[t.columns[i]], false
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
