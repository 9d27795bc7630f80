package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"commprof/store"
)

var jobID = regexp.MustCompile(`^\d{1,10}([_+]\d{1,10})?$`)

// IsJobID reports whether the text has the form of a job's id, an array task's or a heterogeneous component's.
func IsJobID(text string) bool { return jobID.MatchString(text) }

func jobRoute(job, leaf string) string { return "/v1/jobs/" + job + "/" + leaf }

// runHeader says which of a job's runs an answer is about, as in "2/3".
const runHeader = "Commprof-Run"

// Rights say whose jobs a user sees beside their own.
type Rights struct {
	UID      uint32
	Name     string
	All      bool
	Accounts []string // that they coordinate
	Unsure   bool     // Slurm did not answer, so they may be due more
}

func (r Rights) sees(run store.FoundRun) bool {
	return r.All || run.UID == r.UID || slices.Contains(r.Accounts, run.Account)
}

// Sight says the same to the store.
func (r Rights) Sight() store.Sight {
	if r.All {
		return store.Sight{}
	}
	return store.Sight{Owner: &r.UID, Accounts: r.Accounts}
}

// UnsureNote is for a user whose Rights are Unsure.
const UnsureNote = "Slurm's accounting does not answer, so for now coordinators and operators see only their own jobs"

// forCaller lets through those who prove who they are.
func (s *Server) forCaller(serve func(w http.ResponseWriter, r *http.Request, uid uint32)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			w.Header().Set("Connection", "close") // rather than read it
			http.Error(w, "no request to this server has a body", http.StatusRequestEntityTooLarge)
			return
		}
		uid, err := s.identify(r)
		if errors.Is(err, errBusy) {
			s.unavailable(w, r, err)
			return
		} else if err != nil {
			http.Error(w, "the server cannot tell who you are: "+err.Error(), http.StatusUnauthorized)
			return
		}
		leave, err := s.limits.requests.enter(r.Context(), uid)
		if err != nil {
			http.Error(w, "you have too many requests under way; make fewer at a time", http.StatusTooManyRequests)
			return
		}
		defer leave()
		serve(w, r, uid)
	})
}

// forRun finds the latest run of the route's {job} that the caller may see, or the one that ?run= numbers.
func (s *Server) forRun(serve func(w http.ResponseWriter, r *http.Request, run store.FoundRun)) http.Handler {
	return s.forCaller(func(w http.ResponseWriter, r *http.Request, uid uint32) {
		job := r.PathValue("job")
		if !IsJobID(job) {
			http.Error(w, "that is not a job id", http.StatusBadRequest)
			return
		}
		runs, err := s.db.FindRuns(r.Context(), s.cluster, job)
		if err != nil {
			s.unavailable(w, r, err)
			return
		}
		// An owner does not wait for Slurm. Someone else's job takes the same steps as one that does not exist, to the same answer.
		rights := Rights{UID: uid}
		hidden := func(run store.FoundRun) bool { return !rights.sees(run) }
		if len(runs) == 0 || slices.ContainsFunc(runs, hidden) {
			rights = s.sources.Rights(r.Context(), uid)
		}
		if runs = slices.DeleteFunc(runs, hidden); len(runs) == 0 {
			http.Error(w, s.noProfile(r.Context(), job, rights), http.StatusNotFound)
			return
		}
		number := len(runs)
		if r.URL.Query().Has("run") {
			number, _ = strconv.Atoi(r.URL.Query().Get("run"))
		}
		if number < 1 || number > len(runs) {
			http.Error(w, fmt.Sprintf("job %s has no such run; they count from 1, and its latest is %d", job, len(runs)), http.StatusNotFound)
			return
		}
		w.Header().Set(runHeader, fmt.Sprintf("%d/%d", number, len(runs)))
		serve(w, r, runs[number-1])
	})
}

func (s *Server) noProfile(ctx context.Context, job string, rights Rights) string {
	if id, err := strconv.ParseUint(job, 10, 32); err == nil && id > 0 {
		if tasks, _ := s.db.ArrayRuns(ctx, s.cluster, store.JobKey{JobID: uint32(id), UID: rights.UID}); len(tasks) > 0 {
			return "job " + job + " is an array. Name one of its tasks, as " + job + "_TASK; `commprof jobs` lists them"
		}
	}
	text := "you have no profile of job " + job + ". Either it has not started a step with --profile-comm, " +
		"or its nodes have not reported, which your administrators can look into"
	if rights.Unsure {
		text += ". " + UnsureNote
	}
	return text
}
