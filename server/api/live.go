package api

import (
	"context"
	"net/http"

	"commprof/analysis/live"
	"commprof/internal/config"
	"commprof/store"
)

// NoRunError says that an id names no run that the caller may see.
type NoRunError struct{ Cause error }

func (e NoRunError) Error() string { return e.Cause.Error() }

// FetchLive asks the server what a job is doing now.
func FetchLive(ctx context.Context, settings *config.Config, job string) (*live.View, error) {
	response, err := send(ctx, settings, http.MethodGet, "about job "+job, jobRoute(job, "live"))
	if response != nil && response.StatusCode == http.StatusNotFound {
		return nil, NoRunError{Cause: err}
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return readJSON[live.View](response.Body)
}

func (s *Server) serveLive(w http.ResponseWriter, r *http.Request, run store.FoundRun) {
	view, err := s.sources.Live(r.Context(), run)
	if err != nil {
		s.unavailable(w, r, err)
		return
	}
	writeJSON(w, view)
}
