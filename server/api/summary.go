package api

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/store"
)

const summaryRoute = "/v1/summary"

// Summarise sums the jobs that a user may see.
type Summarise func(ctx context.Context, query centre.Query, viewer Rights) (*centre.Summary, error)

// FetchSummary asks the server, which decides whose jobs the caller sees.
func FetchSummary(ctx context.Context, settings *config.Config, query centre.Query) (*centre.Summary, error) {
	values := url.Values{"from": {query.From.Format(time.DateOnly)}, "before": {query.Before.Format(time.DateOnly)}, "by": {string(query.By)}}
	return get(ctx, settings, "for a summary", summaryRoute+"?"+values.Encode(), readJSON[centre.Summary])
}

func parseQuery(values url.Values) (centre.Query, error) {
	from, badFrom := time.Parse(time.DateOnly, values.Get("from"))
	before, badBefore := time.Parse(time.DateOnly, values.Get("before"))
	if badFrom != nil || badBefore != nil || !from.Before(before) {
		return centre.Query{}, errors.New("a summary needs two dates, from and before, in that order")
	}
	by, err := centre.ParseDimension(values.Get("by"))
	return centre.Query{Period: centre.Period{From: from, Before: before}, By: by}, err
}

func (s *Server) serveSummary(w http.ResponseWriter, r *http.Request, uid uint32) {
	query, err := parseQuery(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	summary, err := s.sources.Summarise(r.Context(), query, s.sources.Rights(r.Context(), uid))
	switch {
	case err == nil:
		writeJSON(w, summary)
	case errors.Is(err, store.ErrBadRecord):
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		s.unavailable(w, r, err)
	}
}
