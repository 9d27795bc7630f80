package api

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/internal/release"
	"commprof/server/query"
)

const (
	jobsRoute    = "/v1/jobs"
	summaryRoute = "/v1/summary"
	mailRoute    = "/v1/mail"
	aboutRoute   = "/v1/server"
	healthRoute  = "/healthz"

	// runHeader says which of a job's runs an answer is about, as in "2/3".
	runHeader = "Commprof-Run"
)

func jobRoute(job, leaf string) string { return jobsRoute + "/" + job + "/" + leaf }

// routes are those of docs/routes.md.
func (s *Server) routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET " + jobsRoute:                    s.forCaller(serveJobs),
		"GET " + jobRoute("{job}", "profile"): s.forCaller(serveProfile),
		"GET " + jobRoute("{job}", "live"):    s.forCaller(serveLive),
		"GET " + summaryRoute:                 s.forCaller(serveSummary),
		"GET " + mailRoute:                    s.forCaller(serveMailChoice),
		"PUT " + mailRoute:                    s.forCaller(takeMailChoice),
		"GET " + aboutRoute:                   s.forCaller(s.serveAbout),
		"GET " + healthRoute:                  s.health,
	}
}

// route returns an answer to send as JSON, or nil if it has written its own.
type route func(http.ResponseWriter, *http.Request, query.Caller) (any, error)

func badFilter(text string) error { return &query.Refusal{Kind: query.BadFilter, Text: text} }

func serveJobs(_ http.ResponseWriter, r *http.Request, caller query.Caller) (_ any, err error) {
	values := r.URL.Query()
	filter := centre.JobFilter{Account: values.Get("account"), All: values.Get("all") == "true"}
	filter.Limit, _ = strconv.Atoi(values.Get("limit")) // the query refuses 0
	if filter.Since, err = time.Parse(time.DateOnly, values.Get("since")); err != nil {
		return nil, badFilter("a list needs a date as its since")
	}
	if values.Has("uid") {
		uid, err := strconv.ParseUint(values.Get("uid"), 10, 32)
		if err != nil {
			return nil, badFilter("a list's uid must be a number")
		}
		filter.UID = new(uint32(uid))
	}
	return caller.Jobs(r.Context(), filter)
}

func findRun(w http.ResponseWriter, r *http.Request, caller query.Caller) (*query.Run, error) {
	var number *int
	if values := r.URL.Query(); values.Has("run") {
		number = new(0) // no run has it
		*number, _ = strconv.Atoi(values.Get("run"))
	}
	run, err := caller.Run(r.Context(), r.PathValue("job"), number)
	if err == nil {
		w.Header().Set(runHeader, fmt.Sprintf("%d/%d", run.Number, run.Of))
	}
	return run, err
}

func serveProfile(w http.ResponseWriter, r *http.Request, caller query.Caller) (any, error) {
	run, err := findRun(w, r, caller)
	if err != nil {
		return nil, err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	return nil, run.WriteProfile(r.Context(), w, r.URL.Query().Get("traces") == "1")
}

func serveLive(w http.ResponseWriter, r *http.Request, caller query.Caller) (any, error) {
	run, err := findRun(w, r, caller)
	if err != nil {
		return nil, err
	}
	return run.Live(r.Context())
}

func serveSummary(_ http.ResponseWriter, r *http.Request, caller query.Caller) (any, error) {
	values := r.URL.Query()
	from, badFrom := time.Parse(time.DateOnly, values.Get("from"))
	before, badBefore := time.Parse(time.DateOnly, values.Get("before"))
	if errors.Join(badFrom, badBefore) != nil {
		from, before = time.Time{}, time.Time{} // the query refuses an empty period
	}
	return caller.Summary(r.Context(),
		centre.Query{Period: centre.Period{From: from, Before: before}, By: centre.Dimension(values.Get("by"))})
}

// MailChoice is whether the caller gets mail about the jobs that the site profiles unasked.
type MailChoice struct {
	Unasked bool `json:"unasked_mail"`
}

func serveMailChoice(_ http.ResponseWriter, r *http.Request, caller query.Caller) (any, error) {
	wanted, err := caller.WantsUnaskedMail(r.Context())
	return MailChoice{wanted}, err
}

func takeMailChoice(_ http.ResponseWriter, r *http.Request, caller query.Caller) (any, error) {
	wanted, err := strconv.ParseBool(r.URL.Query().Get("unasked"))
	if err != nil {
		return nil, badFilter("unasked must be true or false")
	}
	return MailChoice{wanted}, caller.ChooseUnaskedMail(r.Context(), wanted)
}

// About is what a server says of itself.
type About struct {
	Version string `json:"version"`
	Stale   bool   `json:"stale"` // its settings have changed in the file since it started
}

func (s *Server) serveAbout(http.ResponseWriter, *http.Request, query.Caller) (any, error) {
	used := func(c *config.Config) []any {
		return []any{
			c.Database.Address, c.Database.Name, c.Database.Server, c.Database.TLS, c.Server.Socket, c.Server.Listen,
			c.Slurm, c.Mail, c.Policy.Pilot, c.Centre, c.Retention,
		}
	}
	now, err := config.Load(s.settings.Path)
	return About{Version: release.Version(), Stale: err == nil && !reflect.DeepEqual(used(s.settings), used(now))}, nil
}
