package export

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	pprof "github.com/google/pprof/profile"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/report/document"
)

// Pprof writes the call tree of the whole job, or with a number other than 0, that of one world's MPI calls.
// Each call site has its exact totals. How they divide among its callers follows the sampled stacks.
func Pprof(out io.Writer, p *profile.Profile, only int) error {
	t := tree{locations: map[string]*pprof.Location{}, mappings: map[string]*pprof.Mapping{}, Profile: &pprof.Profile{
		SampleType: []*pprof.ValueType{
			{Type: "calls", Unit: "count"}, {Type: "bytes_sent", Unit: "bytes"}, {Type: "mpi_time", Unit: "nanoseconds"},
		},
		DefaultSampleType: "mpi_time",
		Comments:          []string{"Sums over ranks. Each call site's totals are exact; their division among its callers is sampled."},
	}}
	t.newMapping("")
	for i, world := range p.Worlds {
		if only == 0 || only == i+1 {
			t.add(world, i+1)
		}
	}
	// Samples know a process's program, but not its world.
	if samples, isSampled := profile.Find[profile.Samples](p); isSampled && only == 0 {
		t.addSamples(samples)
		if !p.Job.Start.IsZero() {
			t.TimeNanos, t.DurationNanos = max(0, p.Job.Start.UnixNano()), max(0, int64(cmp.Or(p.AsOf, p.Job.End).Sub(p.Job.Start)))
		}
	}
	if err := t.CheckValid(); err != nil {
		return err
	}
	return t.Compact().Write(out)
}

type tree struct {
	*pprof.Profile
	locations map[string]*pprof.Location
	mappings  map[string]*pprof.Mapping // by the module's path
}

func (t *tree) add(world *profile.World, number int) {
	if t.Mapping[0].File == "" {
		t.nameMain(cmp.Or(world.Executable, world.Program))
		t.TimeNanos = max(0, world.Start.UnixNano())
	}
	stacks := stacksBySite(world)
	for _, cell := range world.Cells {
		labels := map[string][]string{"program": {document.Whole(world.Program)}, "world": {fmt.Sprint(number)}}
		if labels["state"] = []string{string(profile.StateMPI)}; profile.TraitsOf(cell.Call).Family == profile.FamilyLifecycle {
			labels["state"] = []string{string(profile.StateMPIStartup)}
		}
		if cell.Region != "" {
			labels["region"] = []string{document.Whole(cell.Region)}
		}
		callers := stacks[callAt{cell.Call, cell.Site}]
		if callers == nil {
			callers = stacks[callAt{call: cell.Call}]
		}
		if callers == nil {
			callers = []profile.Stack{{Frames: []profile.Site{cell.Site}}}
		}
		var all, before float64
		for _, stack := range callers {
			all += weightOf(stack)
		}
		for _, stack := range callers {
			after := before + weightOf(stack)
			sample := &pprof.Sample{Label: labels, Location: []*pprof.Location{t.location(summary.Place{Function: cell.Call})}}
			for _, total := range []float64{float64(cell.Count), float64(cell.Bytes), float64(cell.Time)} {
				sample.Value = append(sample.Value, int64(math.Round(total*(after/all)))-int64(math.Round(total*(before/all))))
			}
			for _, frame := range stack.Frames {
				sample.Location = append(sample.Location, t.location(summary.PlaceOf(frame)))
			}
			t.Sample, before = append(t.Sample, sample), after
		}
	}
}

func weightOf(stack profile.Stack) float64 { return float64(max(1, stack.Time)) }

type callAt struct {
	call string
	site profile.Site
}

// stacksBySite files a stack under its call alone if none of its frames is a site, as for a script's.
func stacksBySite(world *profile.World) map[callAt][]profile.Stack {
	sites := map[callAt]bool{}
	for _, cell := range world.Cells {
		sites[callAt{cell.Call, cell.Site}] = true
	}
	stacks := map[callAt][]profile.Stack{}
	for _, stack := range world.Stacks {
		key := callAt{call: stack.Call}
		if at := slices.IndexFunc(stack.Frames, func(frame profile.Site) bool { return sites[callAt{stack.Call, frame}] }); at >= 0 {
			key.site = stack.Frames[at]
		}
		stacks[key] = append(stacks[key], stack)
	}
	return stacks
}

// newMapping says that the names are complete, so that pprof looks for no binary.
func (t *tree) newMapping(path string) *pprof.Mapping {
	t.Mapping = append(t.Mapping, &pprof.Mapping{
		ID: uint64(len(t.Mapping) + 1), File: document.Whole(path),
		HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
	})
	return t.Mapping[len(t.Mapping)-1]
}

func (t *tree) nameMain(path string) {
	t.Mapping[0].File, t.mappings[path] = document.Whole(path), t.Mapping[0]
}

// mapping is nil for a place in no module, such as a line of Python.
func (t *tree) mapping(path string) *pprof.Mapping {
	if path != "" && t.mappings[path] == nil {
		t.mappings[path] = t.newMapping(path)
	}
	return t.mappings[path]
}

// location takes a place and those into which it was inlined. It makes a function for each line, and leaves it to Compact to merge them.
func (t *tree) location(places ...summary.Place) *pprof.Location {
	key := fmt.Sprintf("%#v", places)
	if t.locations[key] == nil {
		location := &pprof.Location{ID: uint64(len(t.Location) + 1), Mapping: t.mapping(places[len(places)-1].Module)}
		for _, place := range places {
			// With no system name, pprof leaves this one as it is.
			function := &pprof.Function{
				ID: uint64(len(t.Function) + 1), Name: document.Whole(place.Function), Filename: document.Whole(place.File),
			}
			t.Function = append(t.Function, function)
			location.Line = append(location.Line, pprof.Line{Function: function, Line: int64(place.Line)})
		}
		t.Location, t.locations[key] = append(t.Location, location), location
	}
	return t.locations[key]
}
