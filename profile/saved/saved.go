// Package saved reads and writes profiles on a disk: a file, or a folder with the whole profile or a part from each rank.
package saved

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"commprof/internal/atomicfile"
	"commprof/internal/userfile"
	"commprof/profile"
)

// Write replaces a file of commprof's own with a profile, or leaves it as it was.
func Write(path string, p *profile.Profile) error {
	data, err := p.EncodeStream()
	if err != nil {
		return err
	}
	return atomicfile.Copy(path, data, userfile.Private)
}

// Content is a profile's file, for a name that may be someone's already.
func Content(p *profile.Profile) userfile.Content {
	return func(out io.Writer) error {
		data, err := p.EncodeStream()
		if err == nil {
			_, err = io.Copy(out, data)
		}
		return err
	}
}

// Load reads a profile file, or a folder that commprof run or commprof save wrote.
func Load(path string) (*profile.Profile, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return loadFile(path)
	}
	// A folder may have been used in both ways. A whole profile outdates the parts before it, and later parts outdate it.
	whole := filepath.Join(path, profile.FileName)
	var wholeWritten time.Time
	if info, err := os.Stat(whole); err == nil {
		wholeWritten = info.ModTime()
	}
	switch parts, err := partsAfter(path, wholeWritten); {
	case err != nil:
		return nil, err
	case len(parts) > 0:
		return mergeRanks(parts), nil
	case wholeWritten.IsZero():
		return nil, fmt.Errorf("the folder %s holds no profile: it has neither %s nor files in %s/", path, profile.FileName, PartsFolder)
	default:
		return loadFile(whole)
	}
}

// loadFile leaves a large file's traces on the disk. The file then stays open until they are garbage.
func loadFile(path string) (*profile.Profile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	const small = 4 << 20 // as are the files of a folder with thousands, which could not all stay open
	var loaded *profile.Profile
	if info, statErr := file.Stat(); statErr == nil && info.Mode().IsRegular() && info.Size() > small {
		loaded, err = profile.Decode(file)
	} else {
		loaded, err = profile.DecodeStream(file)
		_ = file.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, nil
}

// mergeRanks makes one job of the ranks' own: from the first start to the last end, and failed if any failed.
func mergeRanks(parts []*profile.Profile) *profile.Profile {
	slices.SortStableFunc(parts, func(a, b *profile.Profile) int { return a.Job.Start.Compare(b.Job.Start) })
	merged := profile.Merge(parts...)
	var nodes []string
	for _, part := range parts {
		nodes = append(nodes, part.Job.Nodes)
		if part.Job.End.After(merged.Job.End) {
			merged.Job.End = part.Job.End
		}
		if merged.Job.State == "COMPLETED" {
			merged.Job.State, merged.Job.ExitCode = part.Job.State, part.Job.ExitCode
		}
	}
	slices.Sort(nodes)
	merged.Job.Nodes = strings.Join(slices.Compact(nodes), ",")
	return merged
}
