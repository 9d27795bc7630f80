package api

import (
	"context"
	"net/http"
	"strconv"

	"commprof/internal/config"
)

const mailRoute = "/v1/mail"

// MailChoice is whether the caller gets mail about the jobs that the site profiles unasked.
type MailChoice struct {
	Unasked bool `json:"unasked_mail"`
}

// ChooseMail records the caller's choice, if one is given, and returns the one in force.
func ChooseMail(ctx context.Context, settings *config.Config, unasked *bool) (*MailChoice, error) {
	if unasked == nil {
		return get(ctx, settings, "about your mail", mailRoute, readJSON[MailChoice])
	}
	return call(ctx, settings, http.MethodPut, "to change your mail", mailRoute+"?unasked="+strconv.FormatBool(*unasked), readJSON[MailChoice])
}

func (s *Server) serveMailChoice(w http.ResponseWriter, r *http.Request, uid uint32) {
	if out, err := s.db.OptedOut(r.Context(), s.cluster, uid); err != nil {
		s.unavailable(w, r, err)
	} else {
		writeJSON(w, MailChoice{!out})
	}
}

func (s *Server) takeMailChoice(w http.ResponseWriter, r *http.Request, uid uint32) {
	unasked, err := strconv.ParseBool(r.URL.Query().Get("unasked"))
	if err != nil {
		http.Error(w, "unasked must be true or false", http.StatusBadRequest)
	} else if err := s.db.SetOptedOut(r.Context(), s.cluster, uid, !unasked); err != nil {
		s.unavailable(w, r, err)
	} else {
		writeJSON(w, MailChoice{unasked})
	}
}
