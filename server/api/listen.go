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
	"golang.org/x/sys/unix"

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
	if os.Mkdir(filepath.Dir(path), 0o711) == nil {
		_ = os.Chmod(filepath.Dir(path), 0o711) // whatever the umask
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

// peerListener learns the user at the other end of each connection from the kernel, and hangs up on one who has too many.
type peerListener struct {
	*net.UnixListener
	open *limit.Queue
}

type peerConnection struct {
	net.Conn
	uid   uint32
	leave func()
}

func (l peerListener) Accept() (net.Conn, error) {
	for {
		connection, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if uid, known := uidOf(connection); known {
			if leave, err := l.open.Enter(context.Background(), uid); err == nil {
				return &peerConnection{connection, uid, leave}, nil
			}
		}
		_ = connection.Close()
	}
}

func (c *peerConnection) Close() error {
	defer c.leave()
	return c.Conn.Close()
}

func uidOf(connection *net.UnixConn) (uid uint32, known bool) {
	raw, err := connection.SyscallConn()
	if err != nil {
		return 0, false
	}
	_ = raw.Control(func(fd uintptr) {
		if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			uid, known = peer.Uid, true
		}
	})
	return uid, known
}

type peerKey struct{}

func withPeer(ctx context.Context, connection net.Conn) context.Context {
	if peer, ok := connection.(*peerConnection); ok {
		return context.WithValue(ctx, peerKey{}, peer.uid)
	}
	return ctx
}

func peerOf(r *http.Request) (uid uint32, known bool) {
	uid, known = r.Context().Value(peerKey{}).(uint32)
	return uid, known
}
