package chaos

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/test/rig"
)

// evidence is what the cluster shows after it has healed.
type evidence struct {
	runs          map[string][]run      // by the job's name, in the order of their ends
	mails         map[string][]delivery // by recipient, oldest first
	badNodes      []string
	controllerLog string
	slurmdLogs    map[string]string // by node
	faults        []fault
}

// run is one run of a job, or one task of an array.
type run struct {
	id          string
	nodes       []string // in the order of their ranks
	state, code string
	start, end  time.Time
	output      string
	billed      float64         // core-seconds, by sacct
	isAccounted bool            // sacct has its start and its end
	report      *summary.Report // nil if no profile is stored
}

type delivery struct {
	messageID string
	arrived   time.Time
}

// The rows of the table.
const (
	jobsHarmed      = "Jobs harmed"
	nodesDrained    = "Nodes drained"
	profilesLost    = "Profiles lost or inexact"
	mailsMissing    = "Mails missing"
	mailsDoubled    = "Mails doubled"
	mailsRepeated   = "Mails repeated inside the crash window"
	runsBlocked     = "Runs that could not be profiled, with the reason given"
	runsExact       = "Runs with an exact profile"
	runsSuspended   = "Runs that were suspended"
	runsRequeued    = "Runs that were requeued"
	runsUnaccounted = "Runs whose start or end accounting lost"
	mailsOwed       = "Mails owed"
	noticesSent     = "Notices that no node had reported"
)

func mustBeZero() []string {
	return []string{jobsHarmed, nodesDrained, profilesLost, mailsMissing, mailsDoubled}
}

// tally has a line about each case, by row.
type tally map[string][]string

func (t tally) add(row, format string, arguments ...any) {
	t[row] = append(t[row], fmt.Sprintf(format, arguments...))
}

func (t tally) isClean() bool {
	return !slices.ContainsFunc(mustBeZero(), func(row string) bool { return len(t[row]) > 0 })
}

func (t tally) String() string {
	var table strings.Builder
	for _, row := range append(mustBeZero(), mailsRepeated, runsBlocked, runsExact, runsSuspended, runsRequeued,
		runsUnaccounted, mailsOwed, noticesSent) {
		fmt.Fprintf(&table, "%-56s%5d\n", row, len(t[row]))
	}
	return table.String()
}

func count(jobs []job, seen evidence) tally {
	t := tally{}
	t.countNodes(seen)
	t.countStrayMails(jobs, seen)
	for _, j := range jobs {
		runs := seen.runs[j.name]
		if harm := harmTo(j, runs); harm != "" {
			t.add(jobsHarmed, "%s: %s", j.name, harm)
		}
		withFigures := 0
		for _, r := range runs {
			t.countRun(j, r, seen)
			if r.report != nil && len(r.report.Worlds) > 0 {
				withFigures++
			}
		}
		if owed := len(runs); j.array {
			t.countMails(j, min(owed, 1), min(withFigures, 1), seen)
		} else {
			t.countMails(j, owed, withFigures, seen)
		}
	}
	return t
}

func (t tally) countRun(j job, r run, seen evidence) {
	lost := func(flaw string) {
		t.add(profilesLost, "%s (job %s, %s to %s): %s", j.name, r.id, r.start.Format(time.TimeOnly), r.end.Format(time.TimeOnly), flaw)
	}
	switch flaw := flawOf(j, r.report); {
	case r.report != nil && r.billed > 0 && r.report.Time.CoreSeconds != r.billed:
		lost(fmt.Sprintf("it has %v core-seconds, and sacct %v", r.report.Time.CoreSeconds, r.billed))
	case flaw == "":
		t.add(runsExact, "%s", j.name)
	case seen.excuses(j, r):
		t.add(runsBlocked, "%s (job %s)", j.name, r.id)
	default:
		lost(flaw)
	}
	if r.report != nil && r.report.Job.SuspendedSeconds > 0 {
		t.add(runsSuspended, "%s", j.name)
	}
	if !r.isAccounted {
		t.add(runsUnaccounted, "%s", j.name)
	}
	if r.state == "REQUEUED" {
		t.add(runsRequeued, "%s", j.name)
	}
}

func harmTo(j job, runs []run) string {
	if len(runs) != len(j.ends) {
		return fmt.Sprintf("%d runs ended, not %d", len(runs), len(j.ends))
	}
	// What srun says when a step has to wait, and what Slurm says as it resumes or kills a job.
	bySlurm := `srun: .*[sS]tep creat.*`
	if j.suspended {
		bySlurm += `|srun: got SIGCONT`
	}
	if j.stopped {
		bySlurm += `|slurmstepd\S*: error: \*\*\* .* CANCELLED AT .*` +
			`|srun: (Job step aborted|forcing job termination|got SIGCONT|error: .*: (Terminated|Killed)).*`
	}
	for i, r := range runs {
		if j.ends[i] != r.state && j.ends[i] != r.state+" "+r.code {
			return fmt.Sprintf("job %s ended as %s %s, not %s, and printed %q", r.id, r.state, r.code, j.ends[i], r.output)
		}
		if regexp.MustCompile(`(?m)^(`+bySlurm+`)\n`).ReplaceAllString(r.output, "") != j.output {
			return fmt.Sprintf("job %s printed %q", r.id, r.output)
		}
	}
	return ""
}

func flawOf(j job, report *summary.Report) string {
	if report == nil {
		return "no profile is stored"
	}
	lost := slices.DeleteFunc(slices.Clone(report.NotMeasured), func(gap profile.Gap) bool { return !gap.LostRanks })
	if len(report.Worlds) != 1 {
		return fmt.Sprintf("it has %d worlds, and lacks %v", len(report.Worlds), lost)
	}
	got, want := rig.TrafficOf(rig.World{World: report.Worlds[0]}), rig.RingTraffic(j.ranks)
	if j.killed { // a rank may be anywhere after its last send
		got.Calls, want.Calls = nil, nil
	}
	if !maps.Equal(got.Calls, want.Calls) || !maps.Equal(got.Matrix, want.Matrix) {
		return fmt.Sprintf("its traffic is %v, and it lacks %v", got, lost)
	}
	if report.Complete == j.killed {
		return fmt.Sprintf("its counts are exact, but complete is %v, and it lacks %v", report.Complete, lost)
	}
	return ""
}

// excuses holds if ranks are missing only from nodes that could not profile, the report admits it, and whatever was counted is right.
func (e evidence) excuses(j job, r run) bool {
	got, want := map[[2]int]rig.Amount{}, rig.RingTraffic(j.ranks).Matrix
	if r.report != nil {
		if r.report.Complete || len(r.report.Worlds) > 1 {
			return false
		}
		for _, world := range r.report.Worlds {
			got = rig.TrafficOf(rig.World{World: world}).Matrix
		}
	}
	for pair, amount := range got {
		if amount != want[pair] {
			return false
		}
	}
	for pair := range want {
		if _, counted := got[pair]; !counted && !e.wasBlocked(r, r.nodes[pair[0]/ranksPerNode]) {
			return false
		}
	}
	return slices.ContainsFunc(r.nodes, func(node string) bool { return e.wasBlocked(r, node) })
}

// wasBlocked holds if profiling was impossible on the node during the run, and someone is told why.
func (e evidence) wasBlocked(r run, node string) bool {
	blocked := slices.ContainsFunc(e.faults, func(f fault) bool {
		return f.blocks && (f.node == "" || f.node == node) && f.overlaps(r.start, r.end.Add(time.Second))
	})
	told := strings.Contains(e.slurmdLogs[node], "commprof: job "+r.id+" runs unprofiled: ")
	if r.report != nil {
		told = told || slices.ContainsFunc(r.report.NotMeasured, func(gap profile.Gap) bool {
			readOnly := gap.Reason == reason.ReadOnly || gap.Reason == reason.ReadOnlyAfterEnd
			return gap.Reason == reason.NoRoomForCounters || readOnly && gap.Node == node
		})
	}
	return blocked && told
}

// countNodes reads the controller's log too, as ReturnToService brings a fallen node back unasked.
func (t tally) countNodes(seen evidence) {
	fall := regexp.MustCompile(
		`(?im)^.*(setting DOWN|(state set to|state to) (DOWN|DRAIN|FAIL|INVAL)|returned to service|unexpectedly rebooted).*$`)
	t[nodesDrained] = slices.Concat(seen.badNodes, fall.FindAllString(seen.controllerLog, -1))
}

// countStrayMails finds those to any address but a job's own, such as its owner's.
func (t tally) countStrayMails(jobs []job, seen evidence) {
	for to, mails := range seen.mails {
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.address() == to }) {
			for _, mail := range mails {
				t.add(mailsDoubled, "%s went to %s, who is owed none", mail.messageID, to)
			}
		}
	}
}

// countMails wants a mail for each run, and for one with figures that must be its report. A notice may come before a report.
func (t tally) countMails(j job, owed, withFigures int, seen evidence) {
	latest, notices := map[string]time.Time{}, 0
	for _, mail := range seen.mails[j.address()] {
		earlier, repeated := latest[mail.messageID]
		latest[mail.messageID] = mail.arrived
		if !repeated && strings.Contains(mail.messageID, ".notice@") {
			notices++
			t.add(noticesSent, "%s", j.name)
		}
		switch {
		case repeated && seen.inCrashWindow(earlier):
			t.add(mailsRepeated, "%s", j.name)
		case repeated:
			t.add(mailsDoubled, "%s: %s came at %s, and again with no crash to explain it",
				j.name, mail.messageID, earlier.Format(time.TimeOnly))
		case len(latest)-notices > owed || notices > owed:
			t.add(mailsDoubled, "%s: %s is one more than the %d owed", j.name, mail.messageID, owed)
		}
	}
	for i := range owed {
		t.add(mailsOwed, "%s", j.name)
		if i >= len(latest) || i < withFigures && i >= len(latest)-notices {
			t.add(mailsMissing, "%s has %d of %d, of which %d are notices", j.name, len(latest), owed, notices)
		}
	}
}

// windowSlack is how long a busy server may take to confirm a mail, or to note it.
const windowSlack = 2 * time.Second

// inCrashWindow says whether a mail that arrived at this time may come again: the mail system
// failed as it took the mail, or the server ended before it could note that in the database.
func (e evidence) inCrashWindow(arrived time.Time) bool {
	from, until := arrived.Add(-windowSlack), arrived.Add(windowSlack)
	noted, delayed := until, false
	for _, f := range e.faults { // in the order of their starts
		if !f.overlaps(from, noted) {
			continue
		}
		ends := f.way != "hung" && f.from.After(from)
		switch {
		case f.target == "smtp" && f.from.Before(until) && (ends || f.way == "hung" && f.to.Sub(f.from) > time.Minute):
			return true
		case f.target == "server" && ends && (f.way == "killed" || delayed):
			return true
		case f.target == "db" || f.target == "server" && f.way == "hung":
			if delayed = true; f.to.Add(windowSlack).After(noted) {
				noted = f.to.Add(windowSlack)
			}
		}
	}
	return false
}
