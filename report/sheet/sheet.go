// Package sheet writes rows as CSV that a spreadsheet takes for data, and never for formulas.
package sheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/report/document"
)

// Write takes its columns from the JSON's keys, so that the two cannot differ. It leaves out lists and what is nested.
// The first column gets the given heading, unless that is empty.
func Write[Row any](out io.Writer, first string, rows iter.Seq[Row]) error {
	columns := withColumnsOf(nil, reflect.TypeFor[Row](), nil)
	var line []string
	for _, c := range columns {
		line = append(line, c.key)
	}
	if first != "" {
		line[0] = first
	}
	writer := csv.NewWriter(out)
	if err := writer.Write(line); err != nil {
		return err
	}
	// A spreadsheet may split at semicolons too, and ignores spaces and quotes before a formula.
	formula := regexp.MustCompile(`(^|[;,])([\s"]*[=+\-@＝＋－＠])`)
	for row := range rows {
		for i, c := range columns {
			value, _ := reflect.ValueOf(row).FieldByIndexErr(c.field) // is zero within a nil struct
			line[i] = cell(reflect.Indirect(value), formula)
		}
		if err := writer.Write(line); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}

type column struct {
	key   string
	field []int
}

// withColumnsOf takes a field that is tagged ",inline" as if it were embedded, which a type parameter cannot be.
// A key that comes again moves to its later place.
func withColumnsOf(columns []column, row reflect.Type, within []int) []column {
	for _, field := range reflect.VisibleFields(row) {
		key, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		if at := slices.Concat(within, field.Index); option == "inline" {
			columns = withColumnsOf(columns, field.Type, at)
		} else if !field.Anonymous && isFlat(field.Type) && key != "-" {
			columns = append(slices.DeleteFunc(columns, func(c column) bool { return c.key == key }), column{key, at})
		}
	}
	return columns
}

func isFlat(kind reflect.Type) bool {
	switch kind.Kind() {
	case reflect.Pointer:
		return isFlat(kind.Elem())
	case reflect.Slice, reflect.Map, reflect.Struct:
		return kind == reflect.TypeFor[time.Time]()
	default:
		return true
	}
}

// cell is empty for what was not measured.
func cell(value reflect.Value, formula *regexp.Regexp) string {
	switch value.Kind() {
	case reflect.Invalid:
		return ""
	case reflect.String:
		return formula.ReplaceAllString(document.Whole(value.String()), "$1'$2")
	case reflect.Struct:
		return value.Interface().(time.Time).Format(time.DateOnly)
	case reflect.Float64:
		return strconv.FormatFloat(value.Float(), 'f', -1, 64)
	default:
		return fmt.Sprint(value.Interface())
	}
}
