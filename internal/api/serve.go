// Package api is how users reach their profiles without database credentials:
// HTTP, over a Unix socket or over TCP with MUNGE.
package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"commprof/internal/config"
	"commprof/internal/store"
)

var jobID = regexp.MustCompile(`^\d{1,10}([_+]\d{1,10})?$`)

// IsJobID reports whether the text has the form of a job's id, an array task's or a heterogeneous component's.
func IsJobID(text string) bool { return jobID.MatchString(text) }

func profileRoute(job string) string { return "/v1/jobs/" + job + "/profile" }

// Server answers queries.
type Server struct {
	cluster   string
	db        *store.Store
	log       *slog.Logger
	listeners []net.Listener
}

// Listen opens the configured socket and port.
func Listen(settings *config.Config, db *store.Store, log *slog.Logger) (*Server, error) {
	socket, err := listenOnSocket(settings.Server.Socket)
	if err != nil {
		return nil, err
	}
	s := &Server{cluster: settings.Cluster, db: db, log: log, listeners: []net.Listener{socket}}
	if settings.Server.Listen != "" {
		port, err := net.Listen("tcp", settings.Server.Listen)
		if err != nil {
			_ = socket.Close()
			return nil, err
		}
		s.listeners = append(s.listeners, port)
	}
	return s, nil
}

func listenOnSocket(path string) (net.Listener, error) {
	if other, err := net.Dial("unix", path); err == nil {
		_ = other.Close()
		return nil, fmt.Errorf("another server is listening on %s", path)
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(path) // a killed server's
	}
	if os.Mkdir(filepath.Dir(path), 0o755) == nil {
		_ = os.Chmod(filepath.Dir(path), 0o755) // whatever the umask
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o666); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

// Serve answers until the context ends.
func (s *Server) Serve(ctx context.Context) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+profileRoute("{job}"), s.serveProfile)
	server := &http.Server{
		Handler: routes, ConnContext: withPeer, MaxHeaderBytes: 16 << 10,
		ReadTimeout: 10 * time.Second, WriteTimeout: 5 * time.Minute, IdleTimeout: 10 * time.Second,
	}
	for _, listener := range s.listeners {
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				s.log.Error("stopped answering queries", "address", listener.Addr(), "error", err)
			}
		}()
	}
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(grace)
}

func (s *Server) serveProfile(w http.ResponseWriter, r *http.Request) {
	viewer, err := identify(r)
	if err != nil {
		http.Error(w, "the server cannot tell who you are: "+err.Error(), http.StatusUnauthorized)
		return
	}
	job := r.PathValue("job")
	if !IsJobID(job) {
		http.Error(w, "that is not a job id", http.StatusBadRequest)
		return
	}
	rawID, err := strconv.ParseUint(job, 10, 32)
	if err != nil {
		rawID = 0 // no job has it
	}

	var data []byte
	run, err := s.db.LatestRun(r.Context(), s.cluster, uint32(rawID), job, viewer)
	if err == nil && run.Stored {
		data, err = s.db.ReadProfile(r.Context(), run)
	}
	switch {
	case errors.Is(err, store.ErrNoRun):
		// Someone else's job gets the same answer as one that does not exist.
		http.Error(w, "you have no profile of job "+job+". Either it has not started a step with --profile-comm, "+
			"or its nodes have not reported, which your administrators can look into", http.StatusNotFound)
	case err != nil:
		s.log.Error("cannot answer a query", "job", job, "error", err)
		http.Error(w, "the server cannot reach its database; try again later", http.StatusServiceUnavailable)
	case !run.Stored:
		http.Error(w, "job "+job+" is still running, or its nodes are still reporting; its report is ready soon after it ends", http.StatusConflict)
	default:
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write(data)
	}
}
