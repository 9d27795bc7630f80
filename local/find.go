package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"commprof/analysis/replay"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/saved"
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
	return found, which.Run, err
}
