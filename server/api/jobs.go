package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/config"
)

const jobsRoute = "/v1/jobs"

// FetchJobs asks for a list of profiled jobs. The server decides whose the caller sees.
func FetchJobs(ctx context.Context, settings *config.Config, filter centre.JobFilter) (*centre.Listing, error) {
	values := url.Values{
		"account": {filter.Account}, "all": {strconv.FormatBool(filter.All)},
		"since": {filter.Since.Format(time.DateOnly)}, "limit": {strconv.Itoa(filter.Limit)},
	}
	if filter.UID != nil {
		values.Set("uid", fmt.Sprint(*filter.UID))
	}
	return get(ctx, settings, "for a list of jobs", jobsRoute+"?"+values.Encode(), readJSON[centre.Listing])
}

func parseFilter(values url.Values) (filter centre.JobFilter, err error) {
	filter.Account, filter.All = strings.ToValidUTF8(values.Get("account"), "?"), values.Get("all") == "true"
	if filter.Limit, _ = strconv.Atoi(values.Get("limit")); filter.Limit < 1 || filter.Limit > centre.MostListed {
		return filter, fmt.Errorf("a list needs a limit from 1 to %d", centre.MostListed)
	}
	if filter.Since, err = time.Parse(time.DateOnly, values.Get("since")); err != nil {
		return filter, errors.New("a list needs a date as its since")
	}
	if values.Has("uid") {
		uid, err := strconv.ParseUint(values.Get("uid"), 10, 32)
		if err != nil {
			return filter, errors.New("a list's uid must be a number")
		}
		filter.UID = new(uint32(uid))
	}
	return filter, nil
}

func (s *Server) serveJobs(w http.ResponseWriter, r *http.Request, uid uint32) {
	filter, err := parseFilter(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if filter.UID == nil && filter.Account == "" && !filter.All {
		filter.UID = &uid
	}
	listing, rights := centre.Listing{Schema: centre.Schema, Cluster: s.cluster, Notes: []string{}}, Rights{UID: uid}
	if filter.UID == nil || *filter.UID != uid {
		if rights = s.sources.Rights(r.Context(), uid); !rights.All {
			listing.Notes = append(listing.Notes, rights.limitation())
		}
	}
	limit := filter.Limit
	filter.Limit++
	jobs, err := s.db.ListJobs(r.Context(), s.cluster, rights.Sight(), filter)
	if err != nil {
		s.unavailable(w, r, err)
		return
	}
	listing.Jobs, listing.More = jobs[:min(len(jobs), limit)], len(jobs) > limit
	writeJSON(w, listing)
}

func (r Rights) limitation() string {
	switch {
	case r.Unsure:
		return UnsureNote + "."
	case len(r.Accounts) > 0:
		return "You see only your own jobs, and those of the accounts that you coordinate."
	default:
		return "You see only your own jobs. Others' are for their accounts' coordinators and for staff."
	}
}
