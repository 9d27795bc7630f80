package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"commprof/internal/config"
	"commprof/server/query"
	"commprof/test/rig"
)

// background runs until the test ends.
func background(t *testing.T, run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(t.Context()) })
	t.Cleanup(running.Wait)
}

func settingsOnLoopback(t *testing.T, protection config.TLS) *config.Config {
	settings := config.Defaults()
	address := "127.0.0.1:" + rig.FreePort(t)
	settings.Server = config.Server{Socket: filepath.Join(t.TempDir(), "s"), Listen: address, Address: address, TLS: protection}
	return settings
}

// startServer answers every request with the test's uid, if that is the caller's.
func startServer(t *testing.T, settings *config.Config) {
	s, err := Listen(settings, &query.Service{}, nil, slog.New(slog.DiscardHandler))
	rig.Check(t, err)
	background(t, func(ctx context.Context) {
		serveOn(ctx, s.forCaller(func(_ http.ResponseWriter, _ *http.Request, caller query.Caller) (any, error) {
			if caller != s.queries.As(uint32(os.Getuid())) {
				return -1, nil
			}
			return os.Getuid(), nil
		}), s.log, s.listeners...)
	})
}

func secretFile(t *testing.T, secret string) string {
	path := filepath.Join(t.TempDir(), "secret")
	rig.Check(t, os.WriteFile(path, []byte(secret+"\n"), 0o600))
	return path
}

// askThroughRelay starts a relay, as on a login node with these settings.
func askThroughRelay(t *testing.T, settings config.Config) (*int, error) {
	settings.Server.Socket = filepath.Join(t.TempDir(), "r")
	failed := make(chan error, 1)
	background(t, func(ctx context.Context) { failed <- Relay(ctx, &settings, slog.New(slog.DiscardHandler)) })
	for {
		select {
		case err := <-failed:
			return nil, err
		case <-time.After(10 * time.Millisecond):
			if connection, err := net.Dial("unix", settings.Server.Socket); err == nil {
				_ = connection.Close()
				return ask[int](t.Context(), &settings, http.MethodGet, "", "/uid", nil)
			}
		}
	}
}

func TestARelayNeedsTheSecretAndTheRightCertificate(t *testing.T) {
	authority := rig.NewAuthority(t)
	certificate := authority.Issue("127.0.0.1")
	settings := settingsOnLoopback(t, config.TLS{CAFile: authority.File, CertFile: certificate.File, KeyFile: certificate.KeyFile})
	settings.Server.RelaySecretFile = secretFile(t, strings.Repeat("a", 32))
	startServer(t, settings)
	if uid, err := askThroughRelay(t, *settings); err != nil || *uid != os.Getuid() {
		t.Fatal(uid, err)
	}

	plain, secretless := settingsOnLoopback(t, config.TLS{}), settingsOnLoopback(t, settings.Server.TLS)
	startServer(t, plain)
	startServer(t, secretless)
	for want, change := range map[string]func(*config.Server){
		"does not have the secret":      func(s *config.Server) { s.RelaySecretFile = secretFile(t, strings.Repeat("b", 32)) },
		"in the server's relay_secret":  func(s *config.Server) { s.Address = secretless.Server.Address },
		"at least 32 characters":        func(s *config.Server) { s.RelaySecretFile = secretFile(t, "short") },
		"open to every user":            func(s *config.Server) { s.RelaySecretFile = authority.File },
		"it needs server.tls":           func(s *config.Server) { s.TLS = config.TLS{} },
		"unknown authority":             func(s *config.Server) { s.TLS.CAFile = rig.NewAuthority(t).File },
		"wanted to match localhost":     func(s *config.Server) { s.Address = strings.Replace(s.Address, "127.0.0.1", "localhost", 1) },
		"not look like a TLS handshake": func(s *config.Server) { s.Address = plain.Server.Address },
	} {
		changed := *settings
		change(&changed.Server)
		if _, err := askThroughRelay(t, changed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := vouchedFor("0 ", ""); err == nil {
		t.Error("a server with no secret took an empty one")
	}
}

func TestHugeRequestsAreRefused(t *testing.T) {
	settings := settingsOnLoopback(t, config.TLS{})
	startServer(t, settings)
	for request, want := range map[string]string{
		"GET /uid HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999999\r\n\r\n":             "413",
		"GET /uid HTTP/1.1\r\nHost: a\r\nX: " + strings.Repeat("x", 24<<10) + "\r\n\r\n": "431",
	} {
		connection, err := net.Dial("tcp", settings.Server.Address)
		rig.Check(t, err)
		_, err = io.WriteString(connection, request)
		rig.Check(t, err)
		status := make([]byte, len("HTTP/1.1 200"))
		if _, err := io.ReadFull(connection, status); err != nil || !bytes.HasSuffix(status, []byte(want)) {
			t.Errorf("got %s, %v, want %s", status, err, want)
		}
		rig.Check(t, connection.Close())
	}
}

func TestOneUserCannotHoldEveryConnection(t *testing.T) {
	listener, err := listenOnSocket(filepath.Join(t.TempDir(), "s"))
	rig.Check(t, err)
	defer func() { _ = listener.Close() }()
	dial := func() net.Conn {
		connection, err := net.Dial("unix", listener.Addr().String())
		rig.Check(t, err)
		t.Cleanup(func() { _ = connection.Close() })
		return connection
	}
	var held net.Conn
	for range mostConnectionsEach {
		dial()
		held, err = listener.Accept()
		rig.Check(t, err)
	}
	accepted := make(chan error)
	go func() { _, err := listener.Accept(); accepted <- err }()
	extra := dial()
	rig.Check(t, extra.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := extra.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Fatalf("one connection too many got %v", err)
	}
	rig.Check(t, held.Close())
	dial()
	rig.Check(t, <-accepted)
}
