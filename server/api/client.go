package api

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"commprof/internal/config"
	"commprof/internal/trust"
)

// get asks for a route. What is asked for, such as "about job 7", goes into errors.
func get[Answer any](ctx context.Context, settings *config.Config, what, route string, decode func(io.Reader) (*Answer, error)) (*Answer, error) {
	return call(ctx, settings, http.MethodGet, what, route, decode)
}

// call is get with any method.
func call[Answer any](ctx context.Context, settings *config.Config, method, what, route string, decode func(io.Reader) (*Answer, error)) (*Answer, error) {
	response, err := send(ctx, settings, method, what, route)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return decode(response.Body)
}

func readJSON[Answer any](body io.Reader) (*Answer, error) {
	var answer Answer
	return &answer, json.NewDecoder(body).Decode(&answer)
}

// send reaches the server by its socket on its own host, and by its address elsewhere.
// Any status but 200 is an error, which comes with its response, closed.
func send(ctx context.Context, settings *config.Config, method, what, route string) (*http.Response, error) {
	network, address := "unix", settings.Server.Socket
	if _, err := os.Stat(address); err != nil {
		network, address = "tcp", settings.Server.Address
	}
	if address == "" {
		return nil, fmt.Errorf("cannot ask %s: no commprof server runs on this host, and %s sets no server.address", what, settings.Path)
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://commprof"+route, nil)
	if err != nil {
		return nil, err
	}
	transport, err := newTransport(network, address, settings.Server.TLS)
	if err == nil && network == "tcp" {
		err = sign(request)
	}
	if err != nil {
		return nil, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("the commprof server does not answer: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		defer func() { _ = response.Body.Close() }()
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		return response, errors.New(cmp.Or(strings.TrimSpace(string(reason)), "the commprof server answered "+response.Status))
	}
	return response, nil
}

// newTransport goes to the one address, whatever a request's URL says.
func newTransport(network, address string, protection config.TLS) (*http.Transport, error) {
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	dial := dialer.DialContext
	if network == "tcp" && protection.On() {
		trusted, err := trust.Client(address, protection.CAFile)
		if err != nil {
			return nil, err
		}
		dial = (&tls.Dialer{NetDialer: dialer, Config: trusted}).DialContext
	}
	return &http.Transport{
		DialContext:           func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, network, address) },
		ResponseHeaderTimeout: 2 * time.Minute, DisableKeepAlives: true,
	}, nil
}
