// Package api speaks HTTP between the commands and package query, over a Unix socket or TCP. It learns who calls from
// the kernel, MUNGE, Slurm or a relay, and decides nothing about what they may see.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"

	"commprof/internal/config"
	"commprof/server/limit"
	"commprof/server/query"
)

// Server answers over HTTP.
type Server struct {
	settings    *config.Config
	queries     *query.Service
	health      http.Handler
	log         *slog.Logger
	listeners   []net.Listener
	relaySecret string

	checks, requests *limit.Queue // of credentials in all, and by caller
}

// Listen opens the configured socket and port.
func Listen(settings *config.Config, queries *query.Service, health http.HandlerFunc, log *slog.Logger) (_ *Server, err error) {
	s := &Server{
		settings: settings, queries: queries, health: health, log: log,
		checks: &limit.Queue{Working: 4, Waiting: 256}, requests: &limit.Queue{Working: 4, Waiting: 60},
	}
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
func (s *Server) Serve(ctx context.Context) {
	mux := http.NewServeMux()
	for pattern, handler := range s.routes() {
		mux.Handle(pattern, handler)
	}
	serveOn(ctx, mux, s.log, s.listeners...)
}

// forCaller lets through those who prove who they are.
func (s *Server) forCaller(serve route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			w.Header().Set("Connection", "close") // rather than read it
			http.Error(w, "no request to this server has a body", http.StatusRequestEntityTooLarge)
			return
		}
		uid, err := s.identify(r)
		if errors.Is(err, limit.ErrBusy) {
			s.refuse(w, r, err)
			return
		} else if err != nil {
			http.Error(w, "the server cannot tell who you are: "+err.Error(), http.StatusUnauthorized)
			return
		}
		leave, err := s.requests.Enter(r.Context(), uid)
		if err != nil {
			http.Error(w, "you have too many requests under way; make fewer at a time", http.StatusTooManyRequests)
			return
		}
		defer leave()
		if answer, err := serve(w, r, s.queries.As(uid)); err != nil {
			s.refuse(w, r, err)
		} else if answer != nil {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer)
		}
	})
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	if refusal, ok := errors.AsType[*query.Refusal](err); ok {
		http.Error(w, refusal.Text, map[query.Kind]int{
			query.BadFilter: http.StatusBadRequest, query.NotFound: http.StatusNotFound, query.NotYet: http.StatusConflict,
			query.NoLongerKept: http.StatusGone, query.Damaged: http.StatusInternalServerError,
		}[refusal.Kind])
		return
	}
	text := "the server cannot reach its database; try again later"
	if errors.Is(err, limit.ErrBusy) {
		text = err.Error()
	} else if r.Context().Err() == nil { // or else the caller has gone
		s.log.Error("cannot answer a query", "route", r.Pattern, "error", err)
	}
	http.Error(w, text, http.StatusServiceUnavailable)
}
