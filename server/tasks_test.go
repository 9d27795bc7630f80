package server

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

// site is a server's store and merger, without Slurm.
type site struct {
	*testing.T
	*merger
}

func TestTasks(t *testing.T) {
	settings, db := database.Start(t)
	for name, test := range map[string]func(site){
		"crashes": repeatedCrashes, "job-limit": jobLimit, "age": retentionByAge, "size": retentionBySize,
		"array": arrayAheadOfAccounting, "newer-part": newerPart, "newer-profile": newerProfile,
		"failed-analysis": failedAnalysis, "overtaken-notice": reportOvertakesNotice, "stray-part": arrayWithAStrayPart,
		"missing-key": missingKey,
		"late-trace":  lateTrace, "trace-room": tracesBeyondRoom, "trace-retention": traceRetention,
	} {
		t.Run(name, func(t *testing.T) {
			own, log := *settings, slog.New(slog.DiscardHandler)
			own.Cluster = name
			test(site{t, &merger{task: newTask(&own, db, log)}})
		})
	}
}

// job adds a run that ended some days ago.
func (s site) job(id uint32, daysAgo int) (profile.Job, store.Run) {
	end := time.Now().AddDate(0, 0, -daysAgo).Truncate(time.Second)
	job := profile.Job{
		Cluster: s.settings.Cluster, ID: id, DisplayID: fmt.Sprint(id), CPUs: 1, State: "COMPLETED", Start: end.Add(-time.Minute), End: end,
	}
	run, err := s.db.RunOf(s.Context(), job)
	rig.Check(s.T, errors.Join(err, s.db.SetMailTo(s.Context(), run, "")))
	return job, run
}

// report sends a node's rank, which has a long timeline, and the end of its step.
func (s site) report(job profile.Job, rank, size int) store.Part {
	noise := make([]byte, profile.MaxPoints)
	for i := range noise {
		noise[i] = byte(rand.N(profile.FullShare))
	}
	node := fmt.Sprint("n", rank)
	content := profile.Profile{
		Steps: []profile.Step{{ID: "0", Node: node, Start: job.Start, Ended: true}},
		Worlds: []*profile.World{{Key: "k", Program: "app", Size: size, Start: job.Start, End: job.End, Ranks: []profile.Rank{{
			Rank: rank, Node: node, Finished: true, Run: time.Minute, Calls: []profile.CallTotal{{Call: "MPI_Send", Count: 7}},
			Timeline: profile.RankTimeline{Step: 2 * profile.FinestStep, InMPI: noise},
		}}}},
	}
	content.Worlds[0].Command = "app -phunter2"
	data, err := content.Encode()
	part := store.Part{ID: fmt.Sprint(job.Cluster, job.ID, node), Cluster: job.Cluster, JobID: job.ID, Node: node, At: job.Start.Unix()}
	rig.Check(s.T, errors.Join(err, s.db.PutPart(s.Context(), part, data)))
	return part
}

func (s site) now(run store.Run) store.Run {
	run, err := s.db.RunByID(s.Context(), run.ID)
	rig.Check(s.T, err)
	return run
}

func (s site) stored(run store.Run) *profile.Profile {
	data, err := s.db.ReadProfile(s.Context(), run)
	rig.Check(s.T, err)
	stored, err := profile.Decode(bytes.NewReader(data))
	rig.Check(s.T, err)
	return stored
}

func (s site) pending() int {
	jobs, err := s.db.PendingJobs(s.Context(), s.settings.Cluster)
	rig.Check(s.T, err)
	return len(jobs)
}

func (s site) records() (all []centre.Record) {
	rig.Check(s.T, s.db.EachRecord(s.Context(), s.settings.Cluster, time.Unix(0, 0),
		time.Now().Add(time.Hour), func(r centre.Record) error {
			all = append(all, r)
			return nil
		}))
	return all
}

func repeatedCrashes(s site) {
	for crashes, want := range map[int]bool{mostCrashes - 1: false, mostCrashes: true, mostCrashes + 1: true} {
		job, run := s.job(uint32(crashes), 0)
		job.Submission.AwaitsMail = true
		part := s.report(job, 0, 1)
		for range crashes {
			// A server that dies leaves its note as it stands in the middle of the work.
			var note int
			rig.Check(s.T, (&crashCounter{db: s.db}).around(s.Context(), s.now(run), func(int) (bool, error) {
				note = s.now(run).Begun
				return false, nil
			}))
			rig.Check(s.T, s.db.SetBegun(s.Context(), run, note))
		}
		rig.Check(s.T, s.finish(s.Context(), job, []store.Part{part}, waits{}))
		kept, err := s.db.ReadPart(s.Context(), part)
		if got := s.now(run); got.Mail != store.MailDue || got.Unanalysed != want || got.Begun != 0 || s.pending() != 0 ||
			err != nil || !got.Stored || (len(kept) > 0) != (crashes > mostCrashes) {
			s.Errorf("after %d crashes: %+v, with %d bytes of its part kept, %v", crashes, got, len(kept), err)
		}
		if gaps := s.stored(run).Gaps; crashes > mostCrashes && (len(gaps) != 1 || gaps[0].Reason != reason.MergeFailed) {
			s.Errorf("its owner is told %+v", gaps)
		}
	}
}

// The second task has reported, and accounting shows it only later.
func arrayAheadOfAccounting(s site) {
	now := time.Now().Truncate(time.Second)
	task := func(id uint32) profile.Job {
		return profile.Job{
			Cluster: s.settings.Cluster, ID: id, DisplayID: fmt.Sprint("5_", id),
			State: "COMPLETED", Start: now.Add(-time.Minute), End: now,
		}
	}
	array := store.JobKey{JobID: 5}
	closer := &arrayCloser{task: s.task, watched: map[store.JobKey]*arrayWatch{}}
	mailsAfter := func(event string, want int) {
		closer.watched[array] = &arrayWatch{ended: time.Now().Add(-arraySettling), changed: time.Now()}
		rig.Check(s.T, closer.close(s.Context(), array, nil, nil))
		if due, err := s.db.DueMail(s.Context(), s.settings.Cluster, 9); len(due) != want || err != nil {
			s.Errorf("after %s, %d mails are due, %v", event, len(due), err)
		}
	}
	add := func(job profile.Job) {
		run, err := s.db.RunOf(s.Context(), job)
		rig.Check(s.T, errors.Join(err, s.db.SetMailTo(s.Context(), run, "")))
	}
	add(task(6))
	rig.Check(s.T, s.finish(s.Context(), task(6), []store.Part{s.report(task(6), 0, 1)}, waits{}))
	late := s.report(task(7), 0, 1)
	mailsAfter("its part", 0)
	add(task(7))
	mailsAfter("its start", 0)
	rig.Check(s.T, s.finish(s.Context(), task(7), []store.Part{late}, waits{}))
	mailsAfter("its end", 1)
}

func jobLimit(s site) {
	const size = 40
	s.settings.Retention.JobLimit = 4 << 10
	job, run := s.job(1, 0)
	var parts []store.Part
	for rank := range size {
		parts = append(parts, s.report(job, rank, size))
	}
	rig.Check(s.T, s.finish(s.Context(), job, parts, waits{}))
	data, err := s.db.ReadProfile(s.Context(), run)
	rig.Check(s.T, err)
	stored := s.stored(run)
	if ranks := stored.Worlds[0].Ranks; len(data) > 4<<10 || len(ranks) != size ||
		ranks[size-1].Calls[0].Count != 7 || stored.Gaps[0].Code != reason.OverJobLimit.Code {
		s.Errorf("%d bytes: %+v", len(data), stored.Gaps)
	}
	// The parts were not filtered, like those of a node that is one version behind.
	rig.CheckContains(s.T, stored.Worlds[0].Command, "app -p<withheld-")
}

// history stores and mails a job for each age in days.
func (s site) history(ages ...int) (runs []store.Run) {
	for i, age := range ages {
		job, run := s.job(uint32(i+1), age)
		rig.Check(s.T, s.finish(s.Context(), job, []store.Part{s.report(job, 0, 1)}, waits{}))
		rig.Check(s.T, s.db.RecordMailAttempt(s.Context(), run, store.MailSent, 0))
		runs = append(runs, run)
	}
	return runs
}

// retain runs a round, and gives a letter for each run: P has its profile, r only its record, and - nothing.
func (s site) retain(rules config.Retention, runs []store.Run) (left string) {
	s.settings.Retention = rules
	rig.Check(s.T, s.task.retain(s.Context()))
	recorded := map[uint32]bool{}
	for _, record := range s.records() {
		recorded[record.JobID] = record.Application == "app"
	}
	for _, run := range runs {
		data, err := s.db.ReadProfile(s.Context(), run)
		rig.Check(s.T, err)
		left += map[[2]bool]string{{true, true}: "P", {false, true}: "r", {false, false}: "-"}[[2]bool{len(data) > 0, recorded[run.JobID]}]
	}
	return left
}

func retentionByAge(s site) {
	runs := s.history(400, 400, 100, 40, 1)
	rig.Check(s.T, s.db.RecordMailAttempt(s.Context(), runs[1], store.MailDue, 0))
	for _, step := range []struct {
		profileDays, summaryDays float64
		want                     string
	}{{0, 0, "PPPPP"}, {90, 0, "rPrPP"}, {30, 0, "rPrrP"}} {
		if got := s.retain(config.Retention{ProfileDays: step.profileDays, SummaryDays: step.summaryDays, StoreLimit: 1 << 30},
			runs); got != step.want {
			s.Errorf("%+v: got %s", step, got)
		}
	}
	_, err := Rebuild(s.Context(), s.settings, s.db, time.Unix(0, 0), s.log)
	rig.Check(s.T, errors.Join(err, s.db.RecordMailAttempt(s.Context(), runs[1], store.MailSent, 0)))
	if got := s.retain(config.Retention{ProfileDays: 30, SummaryDays: 365, StoreLimit: 1 << 30}, runs); got != "--rrP" {
		s.Errorf("after a rebuild, and with a limit for summaries: %s", got)
	}
	if days, err := s.db.RecordDays(s.Context(), s.settings.Cluster); len(days) != 3 || err != nil {
		s.Errorf("an export would rewrite %v, %v", days, err)
	}

	late := profile.Job{
		Cluster: s.settings.Cluster, ID: runs[2].JobID, Start: time.Unix(runs[2].Start, 0), End: time.Unix(runs[2].Start+60, 0),
	}
	rig.Check(s.T, s.finish(s.Context(), late, []store.Part{s.report(late, 1, 2)}, waits{}))
	if !s.now(runs[2]).IsDropped() || s.pending() != 0 {
		s.Error("a late part was stored as the whole of a dropped profile")
	}
	if count, err := s.db.DropParts(s.Context(), s.settings.Cluster, time.Now().Add(time.Hour)); count != 5 || err != nil {
		s.Errorf("%d parts were dropped, %v", count, err)
	}
}

func retentionBySize(s site) {
	runs := s.history(1, 4, 2, 3)
	all, err := s.db.ProfileBytes(s.Context(), s.settings.Cluster)
	if got := s.retain(config.Retention{StoreLimit: all * 5 / 8}, runs); got != "PrPr" || err != nil {
		s.Errorf("got %s, %v", got, err)
	}
}
