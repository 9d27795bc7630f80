package feed

import (
	"encoding/json"
	"os"

	"commprof/internal/atomicfile"
)

// ledger is what the last export saw and wrote. Without it, every day is read again.
type ledger struct {
	Shape Line             `json:"shape"` // an empty line: another resource or another set of fields makes all days stale
	Days  map[string]entry `json:"days"`  // by file name
}

type entry struct {
	Records int   `json:"records"`
	Changed int64 `json:"changed"`
	Bytes   int64 `json:"bytes"`
}

// readEntries returns nothing from a ledger that is missing, damaged or of another shape.
func readEntries(path string, shape Line) map[string]entry {
	var stored struct {
		Shape json.RawMessage
		Days  map[string]entry
	}
	content, _ := os.ReadFile(path)
	wanted, _ := json.Marshal(shape)
	if json.Unmarshal(content, &stored) != nil || string(stored.Shape) != string(wanted) {
		return nil
	}
	return stored.Days
}

func (l ledger) write(path string) error {
	content, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, content, fileMode)
}
