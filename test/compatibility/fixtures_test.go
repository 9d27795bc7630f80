// Package compatibility_test opens what earlier builds stored. The script record makes each folder of testdata.
package compatibility_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/store"
	"commprof/test/rig"
)

// fixture is what one build stored, and what it answered.
type fixture struct {
	folder         string
	schema, format int
}

func fixtures(t *testing.T) (all []fixture) {
	for _, folder := range glob(t, rig.Path("test", "compatibility", "testdata", "schema-*")) {
		f := fixture{folder: folder}
		_, err := fmt.Sscanf(filepath.Base(folder), "schema-%d-profile-%d", &f.schema, &f.format)
		rig.Check(t, err)
		all = append(all, f)
	}
	return all
}

func eachFixture(t *testing.T, test func(*testing.T, fixture)) {
	for _, f := range fixtures(t) {
		t.Run(filepath.Base(f.folder), func(t *testing.T) { test(t, f) })
	}
}

func (f fixture) path(name string) string { return filepath.Join(f.folder, name) }

// hasTraces is false for the first release, which could neither trace nor save a job.
func (f fixture) hasTraces() bool { return f.schema > 1 }

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return paths
}

// read unpacks a file that ends in .gz.
func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	rig.Check(t, err)
	if filepath.Ext(path) == ".gz" {
		unpacked, err := gzip.NewReader(bytes.NewReader(data))
		rig.Check(t, err)
		data, err = io.ReadAll(unpacked)
		rig.Check(t, err)
	}
	return data
}

// leaves gives each value of a JSON text by its path, such as .worlds[0].ranks.
func leaves(t *testing.T, text []byte) map[string]any {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var root any
	rig.Check(t, decoder.Decode(&root))
	all := map[string]any{}
	var walk func(string, any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				walk(path+"."+key, inner)
			}
		case []any:
			all[path+".length"] = len(value)
			for i, inner := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), inner)
			}
		case nil:
		default:
			all[path] = value
		}
	}
	walk("", root)
	return all
}

// checkKept fails for each value of the old JSON that the new lacks or has changed, unless its path matches free.
func checkKept(t *testing.T, what string, old, now []byte, free *regexp.Regexp) {
	t.Helper()
	var lost []string
	got := leaves(t, now)
	// Earlier versions gave 0 for these where a rank was killed before they were read.
	ofKilled := regexp.MustCompile(`\.(finalize_seconds|involuntary_switches|read_bytes|written_bytes)\b`)
	for path, want := range leaves(t, old) {
		nowUnknown := want == json.Number("0") && got[path] == nil && ofKilled.MatchString(path)
		if !nowUnknown && !isSame(want, got[path]) && (free == nil || !free.MatchString(path)) {
			lost = append(lost, fmt.Sprintf("%s was %v, and is %v", path, want, got[path]))
		}
	}
	if slices.Sort(lost); len(lost) > 0 {
		t.Errorf("%s: %d values are not kept:\n%s", what, len(lost), strings.Join(lost[:min(len(lost), 20)], "\n"))
	}
}

// isSame lets fractions differ as they do when summed in another order. Whole numbers must be equal.
func isSame(a, b any) bool {
	x, _ := a.(json.Number)
	y, _ := b.(json.Number)
	if y == "" || !strings.ContainsAny(string(x+y), ".e") {
		return a == b
	}
	first, _ := x.Float64()
	second, _ := y.Float64()
	return math.Abs(first-second) <= 1e-9*math.Abs(first)
}

func TestEveryFormatHasAFixture(t *testing.T) {
	const remedy = "; commit, then run `make build && test/compatibility/record`"
	all := fixtures(t)
	neverReleased := []int{2, 3, 4, 5, 6, 7, 9} // they came out together with the next that has one
	for schema := 1; schema <= store.SchemaVersion(); schema++ {
		if !slices.Contains(neverReleased, schema) && !slices.ContainsFunc(all, func(f fixture) bool { return f.schema == schema }) {
			t.Errorf("schema %d has no fixture"+remedy, schema)
		}
	}
	for format := 1; format <= profile.FormatVersion; format++ {
		if !slices.ContainsFunc(all, func(f fixture) bool { return f.format == format }) {
			t.Errorf("profile format %d has no fixture"+remedy, format)
		}
	}
}

// Jobs run across an upgrade, and their segments would be misread under the same version.
func TestTheSegmentChangesOnlyWithItsVersion(t *testing.T) {
	known := map[int]string{1: "a9b7f60cb4bd3212"}
	var describe func(reflect.Type) string
	describe = func(kind reflect.Type) (text string) {
		switch kind.Kind() {
		case reflect.Array:
			return fmt.Sprintf("[%d]%s", kind.Len(), describe(kind.Elem()))
		case reflect.Struct:
			var fields []string
			for field := range kind.Fields() {
				fields = append(fields, fmt.Sprint(field.Offset, describe(field.Type)))
			}
			return fmt.Sprint(fields)
		default:
			return kind.Kind().String()
		}
	}
	if sum := fmt.Sprintf("%.8x", sha256.Sum256([]byte(describe(reflect.TypeFor[segment.Layout]())))); sum != known[segment.Version] {
		t.Errorf("the layout has changed: raise segment.Version, and list it here with %s", sum)
	}
	known = map[int]string{1: "b49e1db9ffca7e25"}
	if sum := fmt.Sprintf("%.8x", sha256.Sum256([]byte(describe(reflect.TypeFor[segment.TraceHeader]())))); sum != known[trace.Format] {
		t.Errorf("a trace's header has changed: raise trace.Format, and list it here with %s", sum)
	}
}
