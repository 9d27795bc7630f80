package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"commprof/internal/config"
	"commprof/profile"
	"commprof/store"
)

// Which places a run among those of its job, which a requeue or a reused id gives it. They count from 1, oldest first.
type Which struct{ Run, Of int }

// Fetch asks the server for the profile of a job's run. Run 0 is the latest. Which holds for a run without a profile too.
func Fetch(ctx context.Context, settings *config.Config, job string, run int, traces bool) (*profile.Profile, Which, error) {
	route, values := jobRoute(job, "profile"), url.Values{}
	if run != 0 {
		values.Set("run", strconv.Itoa(run))
	}
	if traces {
		values.Set("traces", "1")
	}
	if len(values) > 0 {
		route += "?" + values.Encode()
	}
	response, err := send(ctx, settings, http.MethodGet, "about job "+job, route)
	which := Which{1, 1} // an older server does not say
	if response != nil {
		_, _ = fmt.Sscanf(response.Header.Get(runHeader), "%d/%d", &which.Run, &which.Of)
	}
	if err != nil {
		return nil, which, err
	}
	defer func() { _ = response.Body.Close() }()
	found, err := profile.DecodeStream(response.Body)
	return found, which, err
}

func (s *Server) serveProfile(w http.ResponseWriter, r *http.Request, run store.FoundRun) {
	withTraces := r.URL.Query().Get("traces") == "1"
	if !run.Stored || run.ProfileBytes > largeProfile || withTraces {
		// It is in memory until the caller has taken it. One user's slow reading must not use up everyone's turns.
		for _, turn := range []struct {
			*queue
			key uint32
		}{{s.limits.largeEach, run.UID}, {s.limits.largeAll, everyone}} {
			leave, err := turn.enter(r.Context(), turn.key)
			if err != nil {
				s.unavailable(w, r, err)
				return
			}
			defer leave()
		}
	}
	data, traces, err := s.encodedProfile(r.Context(), run, withTraces)
	switch job := r.PathValue("job"); {
	case err != nil:
		s.unavailable(w, r, err)
	case len(data) > 0:
		w.Header().Set("Content-Type", "application/octet-stream")
		for _, piece := range profile.JoinTraces(data, traces) {
			_, _ = w.Write(piece)
		}
	case run.Stored:
		http.Error(w, "the profile of job "+job+" is no longer kept, because of its age or to make room. `commprof jobs` still gives its verdict, "+
			"and `commprof save` keeps a job's profile for good", http.StatusGone)
	default:
		http.Error(w, "job "+job+" is still running and has shown no MPI program yet, or its nodes are still reporting; try again in a few seconds", http.StatusConflict)
	}
}

func (s *Server) encodedProfile(ctx context.Context, run store.FoundRun, withTraces bool) (figures, traces []byte, err error) {
	if run.Stored && run.ProfileBytes > 0 {
		if figures, err = s.db.ReadProfile(ctx, run.Run); err == nil && withTraces {
			traces, err = s.db.ReadTraces(ctx, run.Run)
		}
		return figures, traces, err
	}
	if run.Stored || s.sources.Running == nil {
		return nil, nil, nil
	}
	soFar, err := s.sources.Running(ctx, run)
	if soFar == nil || err != nil {
		return nil, nil, err
	}
	if figures, err = soFar.EncodeFigures(); err == nil && withTraces {
		traces, err = soFar.EncodeTraces()
	}
	return figures, traces, err
}
