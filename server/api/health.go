package api

import (
	"context"
	"net/http"

	"commprof/internal/config"
)

const healthRoute, aboutRoute = "/healthz", "/v1/server"

// About is what a server says of itself.
type About struct {
	Version string `json:"version"`
	Stale   bool   `json:"stale"` // its settings have changed in the file since it started
}

// FetchAbout also shows whether the server can tell who the caller is.
func FetchAbout(ctx context.Context, settings *config.Config) (*About, error) {
	return get(ctx, settings, "the server", aboutRoute, readJSON[About])
}

func (s *Server) serveAbout(w http.ResponseWriter, _ *http.Request, _ uint32) {
	writeJSON(w, s.sources.About())
}

// FetchHealth returns the server's problems, if it answers.
func FetchHealth(ctx context.Context, settings *config.Config) (problems string, err error) {
	response, err := send(ctx, settings, http.MethodGet, "the server", healthRoute)
	if err == nil {
		return "", response.Body.Close()
	}
	if response != nil && response.StatusCode == http.StatusServiceUnavailable {
		return err.Error(), nil
	}
	return "", err
}
