package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"commprof/analysis"
	"commprof/analysis/replay"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/saved"
	"commprof/report/document"
	"commprof/server/api"
	"commprof/server/query"
)

// Finder gets the profile that a user names by a file, a folder or a job id.
type Finder struct {
	Run      int                            // of a job that was requeued; 0 for the latest
	Traces   bool                           // the server is to send them too
	Settings func() (*config.Config, error) // not called for a file or folder
	Log      io.Writer
}

// Find asks the server about a job id, even where a file or folder has that name, unless it holds a profile.
func (f Finder) Find(ctx context.Context, name string) (*profile.Profile, error) {
	failure := fmt.Errorf("--run needs a job id, and %q is not one", name)
	if f.Run == 0 {
		found, err := saved.Load(name)
		if err == nil {
			found = OwnFilter(nil).Profile(found)     // if an earlier release wrote it
			return found, replay.Annotate(ctx, found) // ranks that each wrote a file could not
		}
		if failure = err; errors.Is(err, fs.ErrNotExist) {
			failure = fmt.Errorf("%q is not a job id, and there is no such file or folder", name)
		}
	}
	if !query.IsJobID(name) {
		return nil, failure
	}
	settings, err := f.Settings()
	if err != nil {
		return nil, err
	}
	found, _, err := f.fetch(ctx, settings, name)
	return found, err
}

func (f Finder) fetch(ctx context.Context, settings *config.Config, job string) (found *profile.Profile, run int, err error) {
	found, which, err := api.Fetch(ctx, settings, job, f.Run, f.Traces)
	if f.Run == 0 && which.Of > 1 {
		_, _ = fmt.Fprintf(f.Log, "Job %s has %d runs. This is about the latest; choose another with --run N.\n", job, which.Of)
	}
	if err != nil {
		return nil, 0, err
	}
	return OwnFilter(settings).Profile(found), which.Run, nil
}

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
	o := outputTo(cmp.Or(folder, name))
	defer func() { o.files.Moves.Say(f.Log) }()
	files := document.Each(fileNames(), func(name string) string { return filepath.Join(o.folder, name) })
	return &Saved{Files: files, Folder: o.folder, JobID: job, Run: run, Running: p.Job.End.IsZero()}, o.save(p, files, settings.Advice)
}

// save refuses a folder that holds something else, as it is for keeping one run.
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
	if err := o.writeProfile(p); err != nil {
		return err
	}
	return o.writeReports(analysis.Of(p, advice), io.Discard)
}

func isSameRun(a, b profile.Job) bool {
	return a.Cluster == b.Cluster && a.ID == b.ID && a.Start.Equal(b.Start)
}
