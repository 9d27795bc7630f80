package feed

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"time"

	"commprof/store"
)

// state is what the last export saw and wrote. Without it, every day is read again.
type state struct {
	Shape   json.RawMessage  `json:"shape"`             // an empty line: another resource or another set of fields makes all days stale
	Days    map[string]entry `json:"days"`              // by file name
	Deleted int              `json:"deleted,omitempty"` // runs
}

type entry struct {
	Records int   `json:"records"`
	Changed int64 `json:"changed"`
	Bytes   int64 `json:"bytes"`
}

// compare finds the days whose records or file are not as the last export left them, and whether runs were deleted since.
func (e Export) compare(days []store.Day, deleted int) (now state, stale []time.Time, moreDeleted bool) {
	shape, _ := json.Marshal(Line{Resource: e.Resource}) // it has nothing that could fail
	now = state{shape, map[string]entry{}, deleted}
	var before state
	if content, _ := os.ReadFile(e.path(e.stateName())); json.Unmarshal(content, &before) != nil || !bytes.Equal(before.Shape, shape) {
		before = state{}
	}
	for _, day := range days {
		name := e.nameOf(day.Start)
		if now.Days[name] = (entry{day.Records, day.Changed.UnixMicro(), e.sizeOf(name)}); now.Days[name] != before.Days[name] {
			stale = append(stale, day.Start)
		}
	}
	return now, stale, deleted > 0 && (deleted != before.Deleted || e.sizeOf(e.Cluster+deletedExtension) < 0)
}

// remember notes the sizes that the files now have.
func (e Export) remember(now state) error {
	for name, day := range now.Days {
		now.Days[name] = entry{day.Records, day.Changed, e.sizeOf(name)}
	}
	if err := e.draft(e.stateName(), func(out io.Writer) error { return json.NewEncoder(out).Encode(now) }); err != nil {
		return err
	}
	return os.Rename(e.path(e.stateName()+temporary), e.path(e.stateName()))
}

func (e Export) stateName() string { return "." + e.Cluster + ".exported" }

func (e Export) sizeOf(name string) int64 {
	if info, err := os.Stat(e.path(name)); err == nil {
		return info.Size()
	}
	return -1
}
