package local

import (
	"fmt"
	"os"
	"path/filepath"

	"commprof/analysis"
	"commprof/internal/config"
	"commprof/profile"
)

// Save writes what commprof run would, and lists the files. It replaces only those of the same run of the same job.
func Save(folder string, p *profile.Profile, advice config.Advice) (files []string, err error) {
	for _, name := range append([]string{profile.FileName}, reportNames()...) {
		files = append(files, filepath.Join(folder, name))
	}
	if saved, err := loadFile(files[0]); err != nil || !isSameRun(saved.Job, p.Job) {
		for _, path := range append([]string{filepath.Join(folder, partsFolder)}, files...) {
			if _, err := os.Lstat(path); err == nil {
				return nil, fmt.Errorf("%s exists, and is not of this run; name another folder with -o DIR", path)
			}
		}
	}
	if err := makeWritable(folder, folder); err != nil {
		return nil, err
	}
	o := output{folder: folder}
	if err := o.writeProfile(p); err != nil {
		return nil, err
	}
	_, err = o.writeReports(analysis.Of(p, advice))
	return files, err
}

func isSameRun(a, b profile.Job) bool {
	return a.Cluster == b.Cluster && a.ID == b.ID && a.Start.Equal(b.Start)
}
