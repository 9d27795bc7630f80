package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"commprof/internal/config"
	"commprof/internal/profile"
)

// Fetch asks the server for the caller's profile of a job: by its socket on its own host, and by its address elsewhere.
func Fetch(ctx context.Context, settings *config.Config, job string) (*profile.Profile, error) {
	network, address := "unix", settings.Server.Socket
	if _, err := os.Stat(address); err != nil {
		network, address = "tcp", settings.Server.Address
	}
	if address == "" {
		return nil, fmt.Errorf("cannot ask about job %s: no commprof server runs on this host, and %s sets no server.address", job, settings.Path)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://commprof"+profileRoute(job), nil)
	if err != nil {
		return nil, err
	}
	if network == "tcp" {
		if err := sign(request); err != nil {
			return nil, err
		}
	}

	dialer := net.Dialer{Timeout: 10 * time.Second}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, network, address)
		},
		ResponseHeaderTimeout: 2 * time.Minute, DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("the commprof server does not answer: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		return nil, errors.New(strings.TrimSpace(string(reason)))
	}
	return profile.Decode(response.Body)
}
