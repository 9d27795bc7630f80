package local

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"commprof/analysis"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/saved"
)

// Saved says what Save wrote.
type Saved struct {
	Files   []string `json:"files"`
	Folder  string   `json:"folder"`
	JobID   string   `json:"job_id"`
	Run     int      `json:"run"`
	Running bool     `json:"-"`
}

// Save fetches a job's profile and writes what commprof run would, by default to a folder that is named after the job.
func (f Finder) Save(ctx context.Context, job, folder string) (*Saved, error) {
	settings, err := f.Settings()
	if err != nil {
		return nil, err
	}
	p, run, err := f.fetch(ctx, settings, job)
	if err != nil {
		return nil, err
	}
	name := "commprof-" + job
	if run > 1 {
		name += fmt.Sprint("-run", run)
	}
	o := output{folder: cmp.Or(folder, name)}
	files := append([]string{o.profilePath()}, o.reportPaths()...)
	return &Saved{Files: files, Folder: o.folder, JobID: job, Run: run, Running: p.Job.End.IsZero()}, o.save(p, files, settings.Advice)
}

// save replaces only the files of the same run of the same job.
func (o output) save(p *profile.Profile, files []string, advice config.Advice) error {
	if earlier, err := saved.Load(o.profilePath()); err != nil || !isSameRun(earlier.Job, p.Job) {
		for _, path := range append([]string{filepath.Join(o.folder, saved.PartsFolder)}, files...) {
			if _, err := os.Lstat(path); err == nil {
				return fmt.Errorf("%s exists, and is not of this run; name another folder with -o DIR", path)
			}
		}
	}
	if err := o.create(); err != nil {
		return err
	}
	if err := saved.Write(o.profilePath(), p); err != nil {
		return err
	}
	return o.writeReports(analysis.Of(p, advice), io.Discard)
}

func isSameRun(a, b profile.Job) bool {
	return a.Cluster == b.Cluster && a.ID == b.ID && a.Start.Equal(b.Start)
}
