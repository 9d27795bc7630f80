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
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"commprof/analysis/centre"
	"commprof/analysis/live"
	"commprof/internal/config"
	"commprof/internal/trust"
	"commprof/profile"
)

// NoRunError says that an id names no run that the caller may see.
type NoRunError struct{ Cause error }

func (e NoRunError) Error() string { return e.Cause.Error() }

// Which places a run among those of its job. They count from 1, oldest first.
type Which struct{ Run, Of int }

// Fetch asks the server for the profile of a job's run. Run 0 is the latest. Which holds for a run without a profile too.
func Fetch(ctx context.Context, settings *config.Config, job string, run int, traces bool) (_ *profile.Profile, which Which, _ error) {
	values := url.Values{}
	if run != 0 {
		values.Set("run", strconv.Itoa(run))
	}
	if traces {
		values.Set("traces", "1")
	}
	response, err := send(ctx, settings, http.MethodGet, "about job "+job, jobRoute(job, "profile"), values)
	if response != nil {
		_, _ = fmt.Sscanf(response.Header.Get(runHeader), "%d/%d", &which.Run, &which.Of)
	}
	if err != nil {
		return nil, which, err
	}
	defer func() { _ = response.Body.Close() }()
	found, err := profile.DecodeStream(response.Body)
	return found, which, err
}

// FetchLive asks what a job is doing now.
func FetchLive(ctx context.Context, settings *config.Config, job string) (*live.View, error) {
	return ask[live.View](ctx, settings, http.MethodGet, "about job "+job, jobRoute(job, "live"), nil)
}

// FetchJobs asks for a list of profiled jobs.
func FetchJobs(ctx context.Context, settings *config.Config, filter centre.JobFilter) (*centre.Listing, error) {
	values := url.Values{
		"account": {filter.Account}, "all": {strconv.FormatBool(filter.All)},
		"since": {filter.Since.Format(time.DateOnly)}, "limit": {strconv.Itoa(filter.Limit)},
	}
	if filter.UID != nil {
		values.Set("uid", fmt.Sprint(*filter.UID))
	}
	return ask[centre.Listing](ctx, settings, http.MethodGet, "for a list of jobs", jobsRoute, values)
}

// FetchSummary asks for the sums of the jobs that the caller sees.
func FetchSummary(ctx context.Context, settings *config.Config, filter centre.Query) (*centre.Summary, error) {
	values := url.Values{
		"from": {filter.From.Format(time.DateOnly)}, "before": {filter.Before.Format(time.DateOnly)}, "by": {string(filter.By)},
	}
	return ask[centre.Summary](ctx, settings, http.MethodGet, "for a summary", summaryRoute, values)
}

// ChooseMail records the caller's choice, if one is given, and returns the one in force.
func ChooseMail(ctx context.Context, settings *config.Config, unasked *bool) (*MailChoice, error) {
	if unasked == nil {
		return ask[MailChoice](ctx, settings, http.MethodGet, "about your mail", mailRoute, nil)
	}
	values := url.Values{"unasked": {strconv.FormatBool(*unasked)}}
	return ask[MailChoice](ctx, settings, http.MethodPut, "to change your mail", mailRoute, values)
}

// FetchAbout also shows whether the server can tell who the caller is.
func FetchAbout(ctx context.Context, settings *config.Config) (*About, error) {
	return ask[About](ctx, settings, http.MethodGet, "the server", aboutRoute, nil)
}

// FetchHealth returns the server's problems, if it answers.
func FetchHealth(ctx context.Context, settings *config.Config) (problems string, err error) {
	response, err := send(ctx, settings, http.MethodGet, "the server", healthRoute, nil)
	if err == nil {
		return "", response.Body.Close()
	}
	if response != nil && response.StatusCode == http.StatusServiceUnavailable {
		return err.Error(), nil
	}
	return "", err
}

// ask is send for an answer in JSON.
func ask[Answer any](ctx context.Context, settings *config.Config, method, what, route string, values url.Values) (*Answer, error) {
	response, err := send(ctx, settings, method, what, route, values)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var answer Answer
	return &answer, json.NewDecoder(response.Body).Decode(&answer)
}

// send reaches the server by its socket on its own host, and by its address elsewhere.
// What is asked for, such as "about job 7", goes into errors. Any status but 200 is an error, which comes with its response, closed.
func send(ctx context.Context, settings *config.Config, method, what, route string, values url.Values) (*http.Response, error) {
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
	request.URL.RawQuery = values.Encode()
	transport, err := newTransport(network, address, settings.Server.TLS)
	if err == nil && network == "tcp" {
		err = sign(request, settings)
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
		err = errors.New(cmp.Or(strings.TrimSpace(string(reason)), "the commprof server answered "+response.Status))
	}
	if response.StatusCode == http.StatusNotFound {
		err = NoRunError{err}
	}
	return response, err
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
