package api

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"

	"commprof/internal/config"
)

const relayScheme = "Relay "

// Relay is for a host that has neither MUNGE nor Slurm's sackd. It listens on the socket that commands try first, learns
// each caller from the kernel, and vouches for them to the server with a secret that users cannot read.
func Relay(ctx context.Context, settings *config.Config, log *slog.Logger) error {
	secret, err := settings.RelaySecret()
	if err != nil {
		return err
	}
	if settings.Server.Address == "" {
		return fmt.Errorf("%s: server.address: not set, and the relay needs it", settings.Path)
	}
	transport, err := newTransport("tcp", settings.Server.Address, settings.Server.TLS)
	if err != nil {
		return err
	}
	socket, err := listenOnSocket(settings.Server.Socket)
	if err != nil {
		return err
	}
	proxy := &httputil.ReverseProxy{
		Transport: transport, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Header = "http", "commprof", http.Header{}
			if uid, known := peerOf(r.In); known {
				r.Out.Header.Set("Authorization", fmt.Sprintf("%s%d %s", relayScheme, uid, secret))
			}
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				log.Warn("cannot reach the server", "error", err)
			}
			http.Error(w, "this host's relay cannot reach the commprof server: "+err.Error(), http.StatusBadGateway)
		},
	}
	log.Info("relaying", "socket", settings.Server.Socket, "address", settings.Server.Address)
	serveOn(ctx, proxy, log, socket)
	return nil
}

// vouchedFor reads a relay's credential. A server has a secret only if it speaks TLS.
func vouchedFor(credential, secret string) (uint32, error) {
	id, given, _ := strings.Cut(credential, " ")
	if secret == "" || subtle.ConstantTimeCompare([]byte(given), []byte(secret)) != 1 {
		return 0, errors.New("this host's relay does not have the secret in the server's relay_secret_file")
	}
	uid, err := strconv.ParseUint(id, 10, 32)
	return uint32(uid), err
}
