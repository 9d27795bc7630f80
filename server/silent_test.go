package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"commprof/analysis/centre"
	"commprof/collector/checkup"
	"commprof/internal/check"
	"commprof/profile"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

// search is a site whose accounting is a file, so that a record can come a week late. Every job in it asked for its mail.
type search struct {
	site
	shell  rig.Shell
	finder *silentFinder
	jobs   []profile.Job
}

func TestSilentJobs(t *testing.T) {
	settings, db := database.Start(t)
	for name, test := range map[string]func(*search){
		"late-record": lateRecord, "before-first-start": beforeFirstStart, "deleted": deletedSilentJob, "forgotten": forgottenSilentJob,
		"switched-off": switchedOff, "off-by-checks": switchedOffByChecks, "older-address": olderNodesAddress,
		"row-without-parts": rowWithoutParts,
	} {
		t.Run(name, func(t *testing.T) {
			own, shell := *settings, rig.NewShell(t)
			own.Cluster, own.Slurm.BinDir, own.Path = name, shell.Folder, filepath.Join(shell.Folder, "commprof.toml")
			own.Server.Deadline = 2 * time.Minute
			shell.Write("sinfo", "#!/bin/sh\necho 'n1|host1|24.11|idle|host1'\n")
			shell.Write("sacct", `#!/bin/sh
				for word; do case $word in --delimiter=*) delimiter=${word#*=};; --jobs=*) kind=whole;; esac; done
				sed "s/;/$delimiter/g" "$0.${kind:-short}"`)
			s := &search{site: site{t, &merger{task: newTask(&own, db, slog.New(slog.DiscardHandler))}}, shell: shell}
			s.account()
			s.restart()
			test(s)
		})
	}
}

func (s *search) restart() {
	s.finder = &silentFinder{task: s.task, answering: time.Now().Add(-longestSettling)}
}

// ended adds a job of one minute to accounting.
func (s *search) ended(ago time.Duration, node string) profile.Job {
	end, id := time.Now().Add(-ago).Truncate(time.Second), uint32(len(s.jobs)+1)
	s.jobs = append(s.jobs, profile.Job{
		Cluster: s.settings.Cluster, ID: id, DisplayID: fmt.Sprint(id), Nodes: node, Start: end.Add(-time.Minute), End: end,
	})
	s.account()
	return s.jobs[id-1]
}

func (s *search) account() {
	var short, whole strings.Builder
	for _, job := range s.jobs {
		rest := fmt.Sprintf("%d;%d;", job.Start.Unix(), job.End.Unix())
		fmt.Fprintf(&short, "%d;%ssbatch # commprof:mail;\n", job.ID, rest)
		for _, id := range []string{job.DisplayID, job.DisplayID + ".batch"} {
			fmt.Fprintf(&whole, "%s;%[1]s;0;root;j;a;p;COMPLETED;0:0;%s;1;1;%s00:00:00;60;;;;sbatch # commprof:mail;\n",
				id, job.Nodes, rest)
		}
	}
	s.shell.Write("sacct.short", short.String())
	s.shell.Write("sacct.whole", whole.String())
}

// finds runs a round in which each look has some time to make up, and wants stand-ins for just these jobs.
func (s *search) finds(behind func(lag time.Duration) time.Duration, want ...uint32) {
	s.Helper()
	for look, lag := range lags() {
		lag = max(lag, time.Minute)
		rig.Check(s.T, s.db.SetSearchedBefore(s.Context(), s.settings.Cluster, look, time.Now().Add(-lag-behind(lag))))
	}
	s.stillFinds(want...)
}

func (s *search) stillFinds(want ...uint32) {
	s.Helper()
	rig.Check(s.T, s.finder.round(s.Context()))
	pending, err := s.db.PendingJobs(s.Context(), s.settings.Cluster)
	var got []uint32
	for _, job := range pending {
		got = append(got, slices.Repeat([]uint32{job.JobID}, job.Parts)...)
	}
	if slices.Sort(got); !slices.Equal(got, want) || err != nil {
		s.Errorf("jobs %v have a stand-in, want %v; %v", got, want, err)
	}
}

// late puts a job into the hour that a daily or weekly look reads next.
const late = 90 * time.Minute

func aLittle(lag time.Duration) time.Duration { return min(lag/2, 2*time.Hour) }

func twoHours(time.Duration) time.Duration { return 2 * time.Hour }

// Each record comes when all earlier looks have passed its end.
func lateRecord(s *search) {
	for _, ago := range []time.Duration{150 * time.Second, 11 * time.Minute, 70 * time.Minute, centre.Day + late, 7*centre.Day + late} {
		s.ended(ago, "n1")
	}
	s.finder.answering = time.Now()
	s.finds(aLittle) // after an outage, no look moves on at once
	s.restart()
	s.stillFinds(1, 2, 3, 4, 5)
	s.finds(twoHours, 1, 2, 3, 4, 5)
}

// While accounting lacks a requeued job's first run, its parts pass for the second's, which then has a row and nothing else.
func rowWithoutParts(s *search) {
	_, err := s.db.RunOf(s.Context(), s.ended(5*time.Minute, "n1"))
	rig.Check(s.T, err)
	s.finds(twoHours, 1)
}

func beforeFirstStart(s *search) {
	s.ended(150*time.Second, "n1")
	s.ended(centre.Day+late, "n1")
	s.stillFinds()
	s.stillFinds()
}

func deletedSilentJob(s *search) {
	deleted := s.ended(5*time.Minute, "n1")
	s.ended(5*time.Minute, "n1")
	s.finds(twoHours, 1, 2)
	_, err := s.db.RunOf(s.Context(), deleted)
	held, heldErr := s.db.HeldOfJob(s.Context(), s.settings.Cluster, deleted.DisplayID)
	rig.Check(s.T, errors.Join(err, heldErr, s.db.Delete(s.Context(), store.Deletion{Cluster: s.settings.Cluster, Runs: held})))
	s.finds(twoHours, 2)

	s.ended(5*time.Minute, "n1") // of which the store has nothing yet
	rig.Check(s.T, s.db.Delete(s.Context(), store.Deletion{Cluster: s.settings.Cluster, Users: []uint32{0}}))
	s.finds(twoHours)
}

func forgottenSilentJob(s *search) {
	s.settings.Retention.SummaryDays, s.settings.Retention.ProfileDays = 3, 3
	s.ended(7*centre.Day+late, "n1")
	s.ended(centre.Day+late, "n1")
	s.finds(twoHours, 2)
}

func (s *search) hears(host string, node checkup.Node) {
	report, err := json.Marshal(node)
	writer := &store.LiveWriter{Database: s.settings.Database}
	writer.Database.Collector = writer.Database.Server
	rig.Check(s.T, errors.Join(err, writer.PutHeartbeat(s.Context(), s.settings.Cluster, host, report)))
	rig.Check(s.T, s.finder.readSwitches(s.Context()))
}

func switchedOff(s *search) {
	ago := func(minutes time.Duration) int64 { return time.Now().Add(-minutes * time.Minute).Unix() }
	s.hears("host1.site.test", checkup.Node{Front: checkup.Front{Off: checkup.Off{Since: ago(50)}}})
	s.hears("host1.site.test", checkup.Node{Front: checkup.Front{Off: checkup.Off{Since: ago(50), Until: ago(30)}}})
	s.hears("host1.site.test", checkup.Node{}) // the collector has restarted
	s.restart()
	s.ended(55*time.Minute, "n1")
	s.ended(40*time.Minute, "n[1-2]")
	s.ended(40*time.Minute, "n2")
	s.ended(20*time.Minute, "n1")
	s.finds(twoHours, 1, 3, 4)

	// The server's own file stands for every node's, also once it is gone.
	off := s.shell.Write("off", "")
	rig.Check(s.T, s.finder.readSwitches(s.Context()))
	covered := s.ended(0, "n2")
	rig.Check(s.T, errors.Join(os.Remove(off), s.finder.readSwitches(s.Context())))
	rig.Check(s.T, s.finder.standInFor(s.Context(), covered.Start, covered.End.Add(time.Second)))
	s.stillFinds(1, 3, 4)
}

// A collector that is one version behind names no period.
func switchedOffByChecks(s *search) {
	s.hears("host1", checkup.Node{Interval: 5 * time.Minute, Results: check.Plugin.Fail(checkup.SwitchedOff)})
	s.restart()
	s.hears("host1", checkup.Node{})
	s.ended(10*time.Minute, "n1")
	s.ended(3*time.Minute, "n1")
	later := s.ended(-5*time.Minute, "n1")
	rig.Check(s.T, s.finder.standInFor(s.Context(), later.Start, later.End.Add(time.Second)))
	s.finds(twoHours, 1, 3)
}

// Release 1968fd3 had a node put an address into its step, and used it once the controller had forgotten the job.
func olderNodesAddress(s *search) {
	s.shell.Write("scontrol", "#!/bin/sh\necho 'Invalid job id specified' >&2; exit 1\n")
	job := s.ended(time.Minute, "n1")
	job.User, job.State = "ann", "COMPLETED"
	const step = `{"steps": [{"id": "batch", "node": "n1", "ended": true, "mail_user": "other@lab.test"}]}`
	packer, err := zstd.NewWriter(nil)
	rig.Check(s.T, err)
	part := store.Part{ID: "older", Cluster: job.Cluster, JobID: job.ID, Node: "n1", At: job.Start.Unix()}
	rig.Check(s.T, s.db.PutPart(s.Context(), part, packer.EncodeAll([]byte(step), []byte("commprof profile 1\n"))))
	rig.Check(s.T, s.finish(s.Context(), job, []store.Part{part}, waits{}))
	run, err := s.db.RunOf(s.Context(), job)
	rig.Check(s.T, err)
	sent := s.sentBy(run)
	if len(s.stored(run).Steps) != 1 || !strings.Contains(sent, "To: <ann@site.test>") || strings.Contains(sent, "other@") {
		s.Errorf("%.500s", sent)
	}
}
