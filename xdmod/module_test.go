package xdmod

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/xdmod/feed"
)

func read[Shape any](t *testing.T, name string) (content Shape) {
	t.Helper()
	text, err := embedded.ReadFile("module/" + name + ".json")
	if err == nil {
		err = json.Unmarshal(text, &content)
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return content
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("%s:\n%s", what, difference)
	}
}

func keys[Value any](m map[string]Value) []string { return slices.Sorted(maps.Keys(m)) }

// exported gives the type of each of the feed's fields.
func exported() map[string]reflect.Kind {
	fields := map[string]reflect.Kind{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[feed.Line]()) {
		if !field.Anonymous {
			fields[field.Tag.Get("json")] = field.Type.Kind()
		}
	}
	return fields
}

type column struct {
	Name, Type string
	Nullable   bool
}

func columns(t *testing.T, table string) map[string]column {
	byName := map[string]column{}
	for _, c := range read[map[string]struct{ Columns []column }](t, "etl/etl_tables.d/mpicomm/"+table)["table_definition"].Columns {
		byName[c.Name] = c
	}
	delete(byName, "last_modified")
	return byName
}

type action struct {
	Map   map[string]map[string]string        `json:"destination_record_map"`
	Query struct{ Records map[string]string } `json:"source_query"`
}

func readAction(t *testing.T, name string) action {
	return read[action](t, "etl/etl_action_defs.d/mpicomm/"+name)
}

func TestSchemaAndStagingTakeWhatIsExported(t *testing.T) {
	schema := read[struct {
		Required   []string
		Properties map[string]struct {
			Type      any
			MaxLength int
		}
	}](t, "etl/etl_schemas.d/mpicomm/job.schema")
	loader := read[struct {
		Load []struct {
			Endpoints map[string]struct {
				Handler struct {
					Fields []string `json:"field_names"`
				}
			}
		} `json:"load-files"`
	}](t, "etl/etl.d/mpicomm").Load[0].Endpoints["source"].Handler
	fields, staging, mapped := exported(), columns(t, "staging"), readAction(t, "incoming").Map["incoming"]
	kept := readAction(t, "staging").Query.Records
	same(t, "the schema", keys(schema.Properties), keys(fields))
	same(t, "the loader's fields", slices.Sorted(slices.Values(loader.Fields)), keys(fields))
	same(t, "staging", keys(staging), keys(fields))

	for name, kind := range fields {
		width := map[bool]int{true: 64, false: feed.LongestName}[name == "resource"]
		want := map[reflect.Kind][]any{
			reflect.String: {"string", "varchar(" + strconv.Itoa(width) + ")"}, reflect.Uint32: {"integer", "int(10) unsigned"},
			reflect.Int64: {"integer", "bigint(20)"}, reflect.Uint64: {"integer", "bigint(20) unsigned"},
			reflect.Float64: {"number", "double"}, reflect.Pointer: {[]any{"number", "null"}, "double"},
		}[kind]
		same(t, "the types of "+name, []any{schema.Properties[name].Type, staging[name].Type}, want)
		same(t, name+" may be null", staging[name].Nullable, kind == reflect.Pointer)
		same(t, name+" is required", slices.Contains(schema.Required, name), kind != reflect.Pointer)
		same(t, "the source of "+name, []string{mapped[name], kept[name]}, []string{name, "i." + name})
		if kind == reflect.String {
			same(t, "the length of "+name, schema.Properties[name].MaxLength, width)
		}
	}
}

func TestEveryFieldReachesTheAggregate(t *testing.T) {
	staging, job, aggregate := columns(t, "staging"), columns(t, "job"), columns(t, "mpifact_by_")
	toJob, toAggregate := readAction(t, "job").Query.Records, readAction(t, "aggregate").Query.Records
	same(t, "what fills job", keys(toJob), keys(job))
	same(t, "what fills the aggregate", keys(toAggregate), keys(aggregate))
	for name, kind := range exported() {
		switch {
		case name == "resource", name == "job_id_raw", name == "start_ts":
		case kind == reflect.String:
			same(t, "the table of "+name, columns(t, name)["name"].Type, staging[name].Type)
			same(t, "the way of "+name, []string{readAction(t, name).Query.Records["name"], toJob[name+"_id"], toAggregate[name+"_id"]},
				[]string{"s." + name, name + ".id", "COALESCE(j." + name + "_id, -1)"})
		default:
			same(t, "the columns of "+name, []column{job[name], aggregate[name]}, []column{staging[name], {name, staging[name].Type, true}})
			same(t, "the way of "+name, []string{toJob[name], toAggregate[name]}, []string{"s." + name, "SUM(j." + name + ")"})
		}
	}
}

func TestFormulasNameRealColumns(t *testing.T) {
	for file, source := range map[string]struct{ alias, table string }{
		"datawarehouse.d/mpicomm": {"agg", "mpifact_by_"}, "rawstatistics.d/25_mpicomm": {"mj", "job"},
	} {
		known := columns(t, source.table)
		uses := regexp.MustCompile(`\b`+source.alias+`\.(\w+)`).FindAllSubmatch(read[json.RawMessage](t, file), -1)
		same(t, file+" has formulas", len(uses) > 0, true)
		for _, use := range uses {
			same(t, "a column in "+file, known[string(use[1])].Name, string(use[1]))
		}
	}
}

// XDMoD shows the public any group-by that is not disabled by name.
func TestThePublicIsDeniedEveryGroupBy(t *testing.T) {
	denied := map[string]bool{}
	for _, rule := range read[struct {
		Roles map[string]map[string][]struct {
			Realm   string
			GroupBy string `json:"group_by"`
			Disable bool
		} `json:"+roles"`
	}](t, "roles.d/mpicomm").Roles["+pub"]["+query_descripters"] { //nolint:misspell // XDMoD's spelling
		if rule.Disable && rule.Realm == realm {
			denied[rule.GroupBy] = true
		}
	}
	groupBys := read[map[string]struct {
		GroupBys map[string]any `json:"group_bys"`
	}](t, "datawarehouse.d/mpicomm")[realm].GroupBys
	same(t, "denied", keys(denied), keys(groupBys))
	for _, restriction := range []string{"person", "pi", "provider"} { // a role sees everything if its own is missing
		same(t, restriction, denied[restriction], true)
	}
}
