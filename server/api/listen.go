package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/net/netutil"

	"commprof/internal/config"
	"commprof/internal/trust"
	"commprof/server/limit"
)

const (
	mostConnections     = 1024 // on the port
	mostConnectionsEach = 128  // of one user, on the socket
)

func listenOnPort(settings *config.Config) (_ net.Listener, err error) {
	var trusted *tls.Config
	if protection := settings.Server.TLS; protection.On() {
		if protection.CertFile == "" || protection.KeyFile == "" {
			return nil, fmt.Errorf("%s: for TLS, the server needs server.tls_cert_file and server.tls_key_file", settings.Path)
		}
		if trusted, err = trust.Server(protection.CertFile, protection.KeyFile); err != nil {
			return nil, err
		}
	}
	port, err := net.Listen("tcp", settings.Server.Listen)
	if err != nil {
		return nil, err
	}
	if port = netutil.LimitListener(port, mostConnections); trusted != nil {
		port = tls.NewListener(port, trusted)
	}
	return port, nil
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
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o666); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return peerListener{listener, &limit.Queue{Working: mostConnectionsEach}}, nil
}

func serveOn(ctx context.Context, handler http.Handler, log *slog.Logger, listeners ...net.Listener) {
	server := &http.Server{
		Handler: handler, ConnContext: withPeer, MaxHeaderBytes: 16 << 10,
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelDebug), // anyone can cause these, by a bad handshake
		ReadTimeout: 10 * time.Second, WriteTimeout: 5 * time.Minute, IdleTimeout: 10 * time.Second,
	}
	for _, listener := range listeners {
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				log.Error("stopped answering queries", "address", listener.Addr(), "error", err)
			}
		}()
	}
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(grace)
	_ = server.Close()
	for _, listener := range listeners {
		_ = listener.Close() // it may not have been served yet
	}
}
