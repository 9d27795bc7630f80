// Package api is how users reach their profiles and summaries without database credentials:
// HTTP, over a Unix socket or over TCP with MUNGE or a relay's word.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"

	"commprof/analysis/live"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/store"
)

// Sources are the answers that take more than reading the store.
type Sources struct {
	Rights    func(ctx context.Context, uid uint32) Rights
	Summarise Summarise
	Health    http.HandlerFunc
	About     func() About
	// Running makes the profile so far of a run that has not been stored. It returns nil if there is none yet.
	Running func(ctx context.Context, run store.FoundRun) (*profile.Profile, error)
	Live    func(ctx context.Context, run store.FoundRun) (*live.View, error)
}

// Server answers queries.
type Server struct {
	cluster     string
	db          *store.Store
	sources     Sources
	log         *slog.Logger
	listeners   []net.Listener
	relaySecret string
	limits      limits
}

func (s *Server) routes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET "+jobRoute("{job}", "profile"), s.forRun(s.serveProfile))
	routes.Handle("GET "+jobRoute("{job}", "live"), s.forRun(s.serveLive))
	routes.Handle("GET "+summaryRoute, s.forCaller(s.serveSummary))
	routes.Handle("GET "+jobsRoute, s.forCaller(s.serveJobs))
	routes.Handle("GET "+mailRoute, s.forCaller(s.serveMailChoice))
	routes.Handle("PUT "+mailRoute, s.forCaller(s.takeMailChoice))
	routes.Handle("GET "+aboutRoute, s.forCaller(s.serveAbout))
	routes.Handle("GET "+healthRoute, s.sources.Health)
	return routes
}

// Listen opens the configured socket and port.
func Listen(settings *config.Config, db *store.Store, sources Sources, log *slog.Logger) (_ *Server, err error) {
	s := &Server{cluster: settings.Cluster, db: db, sources: sources, log: log, limits: newLimits()}
	if settings.Server.RelaySecretFile != "" {
		if s.relaySecret, err = settings.RelaySecret(); err != nil {
			return nil, err
		}
	}
	socket, err := listenOnSocket(settings.Server.Socket)
	if err != nil {
		return nil, err
	}
	s.listeners = []net.Listener{socket}
	if settings.Server.Listen != "" {
		port, err := listenOnPort(settings)
		if err != nil {
			_ = socket.Close()
			return nil, err
		}
		s.listeners = append(s.listeners, port)
	}
	return s, nil
}

// Serve answers until the context ends.
func (s *Server) Serve(ctx context.Context) { serveOn(ctx, s.routes(), s.log, s.listeners...) }

// unavailable answers for errBusy, or for an error of the store, whose words are for the log and not for users.
func (s *Server) unavailable(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, errBusy) {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	if r.Context().Err() == nil { // or else the caller has gone
		s.log.Error("cannot answer a query", "route", r.Pattern, "error", err)
	}
	http.Error(w, "the server cannot reach its database; try again later", http.StatusServiceUnavailable)
}

func writeJSON(w http.ResponseWriter, answer any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}
