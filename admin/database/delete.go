package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/internal/config"
	"commprof/internal/passwd"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/server/query"
	"commprof/slurm"
	"commprof/store"
)

// Choice is what an administrator has named: jobs, a user, or that user's jobs among them.
type Choice struct {
	Jobs      []string
	User      string // a name or a number
	Confirmed bool   // or else nothing is changed
}

// Deletion is what was deleted, or would be.
type Deletion struct {
	Deleted bool     `json:"deleted"`
	Runs    []Run    `json:"runs"`
	Feeds   []string `json:"feeds"` // the folders that were brought up to date
	Notes   []string `json:"notes"`
}

// Run is one run of a job.
type Run struct {
	JobID string     `json:"job_id"`
	RawID uint32     `json:"raw_id"`
	UID   uint32     `json:"uid"`
	User  string     `json:"user"`
	Start *time.Time `json:"start"` // null if only nodes have told of it
}

func (d Deletion) String() string {
	const mostListed = 20
	var text strings.Builder
	for _, run := range d.Runs[:min(len(d.Runs), mostListed)] {
		started := "not yet matched with accounting"
		if run.Start != nil {
			started = "started " + run.Start.Format("2006-01-02 15:04 MST")
		}
		fmt.Fprintf(&text, "Job %s of %s, %s\n", run.JobID, owner(run.User, run.UID), started)
	}
	if more := len(d.Runs) - mostListed; more > 0 {
		fmt.Fprintf(&text, "and %d more, which --format json lists\n", more)
	}
	if runs := words.Counted(len(d.Runs), "run"); d.Deleted {
		fmt.Fprintf(&text, "Deleted %s.\n", runs)
	} else {
		fmt.Fprintf(&text, "Nothing was deleted. Add --yes to delete %s for good.\n", runs)
	}
	for _, folder := range d.Feeds {
		fmt.Fprintf(&text, "The feed in %s is up to date, and XDMoD follows at its next ingest.\n", folder)
	}
	for _, note := range d.Notes {
		fmt.Fprintln(&text, note)
	}
	return text.String()
}

func owner(name string, uid uint32) string {
	if name == "" {
		return fmt.Sprint("uid ", uid)
	}
	return fmt.Sprintf("%s (uid %d)", name, uid)
}

// Delete removes jobs from the cluster's tables, the archive and XDMoD's feed. If any name is unknown or ambiguous, it removes none.
func Delete(ctx context.Context, settings *config.Config, choice Choice) (result Deletion, err error) {
	if len(choice.Jobs) == 0 && choice.User == "" {
		return result, errors.New("name the jobs to delete, or give --user for all of one user's")
	}
	err = withRecords(ctx, settings, func(db *store.Store) error {
		p := plan{Deletion: store.Deletion{Cluster: settings.Cluster}, db: db, slurm: slurm.For(settings), notes: []string{}}
		if err := p.make(ctx, choice); err != nil {
			return err
		}
		if err := db.CheckArchive(ctx, settings.Cluster); err != nil {
			return err
		}
		result = Deletion{Runs: listed(p.Runs), Feeds: []string{}, Notes: p.notes}
		if !choice.Confirmed {
			return nil
		}
		if err := db.Delete(ctx, p.Deletion); err != nil {
			return fmt.Errorf("not all is deleted, so run this again: %w", err)
		}
		result.Deleted = true
		return result.refreshFeeds(ctx, settings, db)
	})
	return result, err
}

func listed(held []store.Held) []Run {
	runs := make([]Run, len(held))
	for i, run := range held {
		if runs[i] = (Run{JobID: run.DisplayID, RawID: run.JobID, UID: run.UID, User: run.User}); run.Start != 0 {
			runs[i].Start = new(time.Unix(run.Start, 0).UTC())
		}
	}
	return runs
}

func (d *Deletion) refreshFeeds(ctx context.Context, settings *config.Config, db *store.Store) error {
	folders, err := db.Feeds(ctx, settings.Cluster)
	for _, folder := range folders {
		if found, err := exportTo(folder, settings, db).Refresh(ctx); err != nil {
			return fmt.Errorf("the jobs are deleted, but still in the feed until `commprof xdmod export -o %s` succeeds: %w", folder, err)
		} else if found {
			d.Feeds = append(d.Feeds, folder)
		}
	}
	if len(d.Feeds) == 0 {
		d.Notes = append(d.Notes, "If you have a feed for XDMoD, its next export leaves them out.")
	}
	return err
}

// plan turns a choice into a deletion.
type plan struct {
	store.Deletion
	db    *store.Store
	slurm slurm.Client
	notes []string
}

func (p *plan) make(ctx context.Context, choice Choice) error {
	isChosen := func(store.Held) bool { return true }
	if choice.User != "" {
		user, err := p.findUser(ctx, choice.User)
		if err != nil {
			return err
		}
		if isChosen = user.owns; len(choice.Jobs) == 0 {
			return p.addUser(ctx, user)
		}
	}
	for _, id := range choice.Jobs {
		if err := p.addJob(ctx, id, isChosen); err != nil {
			return err
		}
	}
	return nil
}

// user is told by the id, and by the name too if that was given: a centre may have given the id to someone else since.
type user struct {
	uid        uint32
	name       string
	isReplaced bool
}

func (u user) owns(run store.Held) bool {
	return run.UID == u.uid && (u.name == "" || run.User == u.name || run.User == "" && !u.isReplaced)
}

func (p *plan) findUser(ctx context.Context, given string) (user, error) {
	uids, err := p.db.UIDsOf(ctx, p.Cluster, given)
	if err != nil {
		return user{}, err
	}
	number, notNumber := strconv.ParseUint(given, 10, 32)
	if notNumber == nil {
		uids = append(uids, uint32(number))
	}
	// A directory may answer to a name in any case, and Slurm's users may differ in no more than that.
	if uid, found := passwd.UID(ctx, given); found && passwd.Name(ctx, uid) == given {
		uids = append(uids, uid)
	}
	slices.Sort(uids)
	switch uids = slices.Compact(uids); {
	case len(uids) == 0:
		return user{}, fmt.Errorf("there is no user %q, and no job is stored under that name; give the numeric id", given)
	case len(uids) > 1 && notNumber != nil:
		return user{}, fmt.Errorf("%q stands for the ids %v, which may be different people; give the one that you mean", given, uids)
	case notNumber == nil:
		return user{uid: uint32(number)}, nil
	}
	holder := passwd.Name(ctx, uids[0])
	return user{uids[0], given, holder != given && holder != fmt.Sprint(uids[0])}, nil
}

func (p *plan) addUser(ctx context.Context, u user) error {
	held, err := p.db.HeldOfUser(ctx, p.Cluster, u.uid)
	p.Runs = slices.DeleteFunc(slices.Clone(held), func(run store.Held) bool { return !u.owns(run) })
	if others := len(held) - len(p.Runs); others > 0 {
		p.notes = append(p.notes, fmt.Sprintf("The id %d has %s under other names, which only --user %[1]d takes in.",
			u.uid, words.Counted(others, "run")))
	}
	if !u.isReplaced {
		p.Users = []uint32{u.uid}
	}
	return err
}

func (p *plan) addJob(ctx context.Context, id string, isChosen func(store.Held) bool) error {
	if !query.IsJobID(id) {
		return fmt.Errorf("%q is not a job's id; a user is named with --user", id)
	}
	held, err := p.db.HeldOfJob(ctx, p.Cluster, id)
	if err != nil {
		return err
	}
	if len(held) == 0 { // its nodes may be yet to report, or retention has left it only in the feed
		held = p.accounted(ctx, id)
		p.notes = append(p.notes, "Job "+id+" was found only in accounting. Once deleted, it stays out of the database and the feed.")
	}
	if held = slices.DeleteFunc(held, func(run store.Held) bool { return !isChosen(run) }); len(held) == 0 {
		return fmt.Errorf("cluster %s has no such job as %s, so nothing was deleted", p.Cluster, id)
	}
	for _, run := range held {
		if first := held[0]; run.UID != first.UID {
			return fmt.Errorf("the id %s has been used by both %s and %s; choose one with --user",
				id, owner(first.User, first.UID), owner(run.User, run.UID))
		}
		array := store.JobKey{JobID: profile.ArrayOf(run.DisplayID), UID: run.UID}
		if fmt.Sprint(array.JobID) == id && !slices.Contains(p.Arrays, array) {
			p.Arrays = append(p.Arrays, array)
		}
	}
	p.Runs = append(p.Runs, held...)
	order := func(a, b store.Held) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.JobID, b.JobID)) }
	slices.SortFunc(p.Runs, order)
	p.Runs = slices.CompactFunc(p.Runs, func(a, b store.Held) bool { return order(a, b) == 0 && a.UID == b.UID })
	return nil
}

// accounted gives nothing if Slurm cannot be asked.
func (p *plan) accounted(ctx context.Context, id string) (held []store.Held) {
	raw, err := strconv.ParseUint(id, 10, 32)
	if err != nil || raw == 0 {
		return nil
	}
	runs, _ := p.slurm.Runs(ctx, []uint32{uint32(raw)})
	for _, job := range runs[uint32(raw)] {
		if !job.Start.IsZero() {
			held = append(held, store.Held{
				JobKey: store.JobKey{JobID: job.ID, UID: job.UID}, DisplayID: job.DisplayID, User: job.User,
				Start: job.Start.Unix(), Components: job.IDs(),
			})
		}
	}
	return held
}
