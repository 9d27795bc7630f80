package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/report/document"
)

// eventWriter writes trace events, one a line. It builds them by hand, as a trace has millions.
type eventWriter struct {
	View
	out    *bufio.Writer
	err    error
	line   []byte
	count  uint64
	lastID uint64
	places map[*trace.Place]string // the start of a call's fields
}

func quoted(text string) string {
	encoded, _ := json.Marshal(document.Whole(text)) // a string cannot fail
	return string(encoded)
}

func newEventWriter(out io.Writer, view View, notes []string) *eventWriter {
	w := &eventWriter{View: view, out: bufio.NewWriterSize(out, 64<<10), places: map[*trace.Place]string{}}
	_, w.err = fmt.Fprintf(w.out, `{"displayTimeUnit":"ns","otherData":{"source":"commprof","notes":%s},"traceEvents":[`,
		quoted(strings.Join(notes, " ")))
	return w
}

func (w *eventWriter) close() error {
	_, _ = w.out.WriteString("\n]}\n") // Flush returns any error
	return w.out.Flush()
}

// full also ends a walk whose output has failed.
func (w *eventWriter) full(now time.Duration) bool { return w.err != nil || w.View.full(now) }

// begin numbers processes from 1, as Perfetto takes 0 for the kernel's.
func (w *eventWriter) begin(phase string, rank int, at time.Duration) {
	if w.line = w.line[:0]; w.count > 0 {
		w.text(",")
	}
	w.count++
	w.text("\n{\"ph\":\"", phase, `"`)
	w.number(`,"pid":`, int64(rank)+1)
	w.number(`,"tid":`, int64(rank)+1)
	w.time(`,"ts":`, at)
}

func (w *eventWriter) text(parts ...string) {
	for _, part := range parts {
		w.line = append(w.line, part...)
	}
}

func (w *eventWriter) number(key string, value int64) {
	w.line = strconv.AppendInt(append(w.line, key...), value, 10)
}

// time writes microseconds.
func (w *eventWriter) time(key string, value time.Duration) {
	value = max(0, value)
	w.number(key, value.Microseconds())
	w.line = append(w.line, '.', byte('0'+value/100%10), byte('0'+value/10%10), byte('0'+value%10))
}

func (w *eventWriter) finish(parts ...string) {
	w.text(parts...)
	_, w.err = w.out.Write(append(w.line, '}'))
}

func (w *eventWriter) name(rank *profile.Rank, program string) {
	for _, fields := range []string{
		`,"name":"process_name","args":{"name":` + quoted(fmt.Sprintf("rank %d on %s", rank.Rank, rank.Node)),
		`,"name":"process_sort_index","args":{"sort_index":` + strconv.Itoa(rank.Rank),
		`,"name":"thread_name","args":{"name":` + quoted(program),
	} {
		w.begin("M", rank.Rank, 0)
		w.finish(fields, "}")
	}
}

func (w *eventWriter) slice(rank int, start, end time.Duration, fields string) {
	if end >= start && w.shows(start, end) {
		w.begin("X", rank, start)
		w.time(`,"dur":`, end-start)
		w.finish(",", fields)
	}
}

func (w *eventWriter) share(rank int, at time.Duration, percent float64) {
	w.begin("C", rank, at)
	w.finish(`,"name":"Coarse timeline:","args":{"% in MPI":`, strconv.FormatFloat(percent, 'f', 1, 64), "}")
}

func (w *eventWriter) call(l *lane, start, end time.Duration) {
	if !w.shows(start, end) {
		return
	}
	event := &l.event
	if w.places[event.Place] == "" {
		place := summary.PlaceOf(event.Place.Site)
		fields := `,"name":` + quoted(event.Place.Call) + `,"cat":` +
			quoted(event.Place.Family) + `,"args":{"function":` + quoted(place.Function)
		if place.File != "" {
			fields += `,"line":` + quoted(fmt.Sprintf("%s:%d", filepath.Base(place.File), place.Line))
		}
		w.places[event.Place] = fields
	}
	w.begin("X", int(l.rank), start)
	w.time(`,"dur":`, end-start)
	w.text(w.places[event.Place])
	if event.Polls > 0 {
		w.number(`,"empty_polls":`, int64(event.Polls))
		w.number(`,"ns_in_mpi":`, int64(event.Time))
	}
	w.describeAll(event.Actions)
	w.finish("}")
}

// describeAll sums a call's messages of a kind if it has several. A key stands once, so of other actions only the first is described.
func (w *eventWriter) describeAll(actions []trace.Action) {
	var count [trace.Release + 1]int64
	var sent uint64
	for _, action := range actions {
		if count[action.Kind]++; action.Kind == trace.Send {
			sent += action.Sent
		}
	}
	for _, action := range actions {
		switch n := count[action.Kind]; {
		case n > 1 && action.Kind == trace.Send:
			w.number(`,"sends":`, n)
			w.number(`,"bytes":`, int64(sent))
		case n > 1 && action.Kind == trace.Receive:
			w.number(`,"receives":`, n)
		case n > 0:
			w.describe(action)
		}
		count[action.Kind] = 0
	}
}

func (w *eventWriter) describe(action trace.Action) {
	switch action.Kind {
	case trace.Send:
		w.number(`,"to":`, int64(action.Peer))
		w.tag(`,"tag":`, action.Tag)
		w.number(`,"bytes":`, int64(action.Sent))
	case trace.Receive:
		w.number(`,"from":`, int64(action.Peer))
		w.tag(`,"received_tag":`, action.Tag)
	case trace.Probe:
		w.number(`,"found_from":`, int64(action.Peer))
	case trace.Collective:
		w.number(`,"members":`, int64(action.CommSize))
		w.number(`,"bytes_sent":`, int64(action.Sent))
		if action.Peer != trace.NoPeer {
			w.number(`,"root":`, int64(action.Peer))
		}
	}
}

func (w *eventWriter) tag(key string, tag int32) {
	if tag != trace.NoTag {
		w.number(key, int64(tag))
	}
}

func (w *eventWriter) arrow(from *lane, sent time.Duration, to *lane, received time.Duration) {
	if sent < w.From || w.full(received) {
		return
	}
	const fields = `,"name":"message","cat":"message"`
	w.lastID++
	w.begin("s", int(from.rank), sent)
	w.number(`,"id":`, int64(w.lastID))
	w.finish(fields)
	w.begin("f", int(to.rank), received)
	w.number(`,"id":`, int64(w.lastID))
	w.finish(fields, `,"bp":"e"`)
}

// request is an asynchronous slice, as requests overlap and a thread's slices may only nest.
func (w *eventWriter) request(l *lane, r request, end time.Duration) {
	if !w.shows(r.since, end) {
		return
	}
	fields := `,"cat":"request","name":"Outstanding collectives"`
	switch r.Kind {
	case trace.Send:
		fields = `,"cat":"request","name":"Outstanding sends"`
	case trace.Receive:
		fields = `,"cat":"request","name":"Outstanding receives"`
	}
	w.lastID++
	w.begin("b", int(l.rank), r.since)
	w.number(`,"id":`, int64(w.lastID))
	w.text(fields)
	w.number(`,"args":{"request":`, int64(r.Request))
	w.describe(r.Action)
	w.finish("}")
	w.begin("e", int(l.rank), end)
	w.number(`,"id":`, int64(w.lastID))
	w.finish(fields)
}
