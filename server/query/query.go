// Package query answers what users ask of the server, whatever the way by which they came.
//
// Every query is a method of Caller, or of a Run that a Caller has found. Caller.rights decides whose jobs that is, and the
// store applies it to each statement as a store.Sight.
package query

import (
	"context"
	"fmt"
	"log/slog"

	"commprof/internal/config"
	"commprof/profile/withhold"
	"commprof/server/limit"
	"commprof/slurm"
	"commprof/store"
)

// Service is what all callers share. It answers nothing by itself.
type Service struct {
	db        *store.Store
	settings  *config.Config
	log       *slog.Logger
	standings *standings
	usage     *usage
	running   *runningJobs
	filter    withhold.Filter // for what an earlier release stored

	largeEach, largeAll *limit.Queue // large profiles in memory, by their owner and in all
	summaries           *limit.Queue
	unpacking           *limit.Queue // profiles of earlier releases, to filter them
}

// New reads through db. What it does in the background ends with ctx.
func New(ctx context.Context, settings *config.Config, db *store.Store, log *slog.Logger) *Service {
	client := slurm.For(settings)
	return &Service{
		db: db, settings: settings, log: log,
		standings: newStandings(client.Standing, log),
		usage:     newUsage(ctx, db, settings.Cluster, client.CoreSeconds),
		running:   newRunningJobs(settings, db),
		filter:    withhold.OfDaemon(settings.Database.Server, settings),
		largeEach: &limit.Queue{Working: 1, Waiting: 64},
		largeAll:  &limit.Queue{Working: 3, Waiting: 256},
		unpacking: &limit.Queue{Working: 2, Waiting: 256},
		summaries: &limit.Queue{Working: 1, Waiting: 256},
	}
}

// Caller is a user who has proved who they are. Only As makes one that can ask anything.
type Caller struct {
	service *Service
	uid     uint32
}

// As is for the code that has checked a proof: a MUNGE credential, the kernel's word on a socket's peer, or a relay's secret.
func (s *Service) As(uid uint32) Caller { return Caller{s, uid} }

// Refusal is an error whose words are for the caller, as are those of limit.ErrBusy. Any other error's are for the log.
type Refusal struct {
	Kind Kind
	Text string
}

// Kind says why there is no answer.
type Kind int

// The kinds.
const (
	BadFilter Kind = iota
	NotFound       // or not the caller's to see
	NotYet
	NoLongerKept
	Damaged
)

func (r *Refusal) Error() string { return r.Text }

func refuse(kind Kind, format string, arguments ...any) error {
	return &Refusal{kind, fmt.Sprintf(format, arguments...)}
}

// WantsUnaskedMail reports whether the caller gets mail about the jobs that the site profiles by default.
func (c Caller) WantsUnaskedMail(ctx context.Context) (bool, error) {
	out, err := c.service.db.OptedOut(ctx, c.service.settings.Cluster, c.uid)
	return !out, err
}

// ChooseUnaskedMail lasts until the caller chooses again.
func (c Caller) ChooseUnaskedMail(ctx context.Context, wanted bool) error {
	return c.service.db.SetOptedOut(ctx, c.service.settings.Cluster, c.uid, !wanted)
}
