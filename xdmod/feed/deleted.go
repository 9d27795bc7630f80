package feed

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"commprof/store"
)

const deletedExtension = ".deleted"

// Deleted is the file that tells an ingest which runs to take out. A line that is merely absent would not, as files may be cleared away.
type Deleted struct {
	Resource string   `json:"resource"`
	Runs     []string `json:"runs"` // each is a store.RunMark, in hex

	Name, Sum string `json:"-"` // of the file
}

// draftDeleted writes that file, and takes the runs out of the days that retention has left only in the feed.
func (e Export) draftDeleted(marks map[store.Mark]bool, recorded map[string]entry, drafts map[string]int) error {
	list := Deleted{Resource: e.Resource}
	for mark := range marks {
		list.Runs = append(list.Runs, hex.EncodeToString(mark[:]))
	}
	slices.Sort(list.Runs)
	drafts[e.Cluster+deletedExtension] = len(marks)
	if err := e.draft(e.Cluster+deletedExtension, func(out io.Writer) error { return json.NewEncoder(out).Encode(list) }); err != nil {
		return err
	}
	files, err := os.ReadDir(e.Folder)
	for _, file := range files {
		name := file.Name()
		day, notOurs := time.Parse(time.DateOnly, strings.TrimSuffix(strings.TrimPrefix(name, e.Cluster+"-"), extension))
		if _, isRecorded := recorded[name]; isRecorded || notOurs != nil || name != e.nameOf(day) || !file.Type().IsRegular() {
			continue
		}
		jobs := 0
		err := e.draft(name, func(out io.Writer) (err error) {
			jobs, err = copyWithout(marks, e.path(name), out)
			return err
		})
		if drafts[name] = jobs; err != nil {
			return err
		}
	}
	return err
}

func copyWithout(marks map[store.Mark]bool, path string, out io.Writer) (jobs int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	for err == nil && lines.Scan() {
		var line Line
		if json.Unmarshal(lines.Bytes(), &line) != nil || !marks[store.RunMark(line.JobID, line.Start)] {
			_, err = fmt.Fprintf(out, "%s\n", lines.Bytes())
			jobs++
		}
	}
	return jobs, errors.Join(err, lines.Err())
}

// Refresh is Run for a folder that holds the cluster's feed already. It reports whether there is one.
func (e Export) Refresh(ctx context.Context) (found bool, err error) {
	files, _ := filepath.Glob(e.path(e.Cluster + "-????-??-??" + extension))
	if _, err := os.Stat(e.path(e.stateName())); err != nil && len(files) == 0 {
		return false, nil
	}
	_, err = e.Run(ctx)
	return true, err
}

// ChangedDeleted reads each cluster's list of deleted runs, unless its SHA-256 is the known one.
func ChangedDeleted(folder string, known map[string]string) (changed []Deleted, _ error) {
	files, err := os.ReadDir(folder)
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), deletedExtension) || !isForXDMoD(file.Name()) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(folder, file.Name()))
		if err != nil {
			return nil, err
		}
		if list := (Deleted{Name: file.Name(), Sum: fmt.Sprintf("%x", sha256.Sum256(content))}); list.Sum != known[list.Name] {
			if err := json.Unmarshal(content, &list); err != nil {
				return nil, fmt.Errorf("%s: %w", filepath.Join(folder, list.Name), err)
			}
			changed = append(changed, list)
		}
	}
	return changed, err
}
