package local

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"commprof/profile"
)

// Load reads a profile file, or a folder that commprof run wrote.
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
	entries, _ := os.ReadDir(filepath.Join(path, partsFolder))
	var parts []*profile.Profile
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || filepath.Ext(entry.Name()) != ".commprof" || !info.ModTime().After(wholeWritten) {
			continue
		}
		part, err := loadFile(filepath.Join(path, partsFolder, entry.Name()))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	switch {
	case len(parts) > 0:
		return mergeRanks(parts), nil
	case wholeWritten.IsZero():
		return nil, fmt.Errorf("the folder %s holds no profile: it has neither %s nor files in %s/", path, profile.FileName, partsFolder)
	default:
		return loadFile(whole)
	}
}

// Parts returns what each rank wrote to a folder, before merging keeps only the lowest rank's settings.
func Parts(folder string) (parts []*profile.Profile) {
	entries, _ := os.ReadDir(filepath.Join(folder, partsFolder))
	for _, entry := range entries {
		if part, err := loadFile(filepath.Join(folder, partsFolder, entry.Name())); err == nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// loadFile leaves a large file's traces on the disk. The file then stays open until they are garbage.
func loadFile(path string) (*profile.Profile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	loaded, err := decodeFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, nil
}

func decodeFile(file *os.File) (*profile.Profile, error) {
	const small = 4 << 20 // as are the files of a folder with thousands, which could not all stay open
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() && info.Size() > small {
		return profile.Decode(file)
	}
	defer func() { _ = file.Close() }()
	return profile.DecodeStream(file)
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
