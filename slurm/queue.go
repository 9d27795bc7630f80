package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Queued is the controller's word on a job, which is ahead of accounting's.
type Queued struct {
	State   string // empty if it has forgotten the job, or never had it
	Reason  string // why it is pending
	UID     uint32
	Elapsed time.Duration
	Tasks   []string // those that run, as "3_1", if the id is an array's
}

// IsRunning reports whether the job's processes are still meant to exist.
func (q Queued) IsRunning() bool { return slices.Contains(runningStates(), q.State) }

func runningStates() []string {
	return []string{"RUNNING", "SUSPENDED", "STOPPED", "CONFIGURING", "RESIZING", "SIGNALING"}
}

// Queued asks about one job by its raw or displayed id, and does not wait long.
func (c Client) Queued(ctx context.Context, id string) (Queued, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	end := "|" + rand.Text() // a reason can quote a user's text, line breaks and all
	output, err := c.squeue(ctx, "%A|%i|%U|%M|%T|%r"+end, id, "--states=all")
	return parseQueued(strings.Split(output, end), id), err
}

// parseQueued allows for an array's id bringing all its tasks.
func parseQueued(rows []string, id string) (found Queued) {
	var tasks []string
	for _, row := range rows {
		fields := strings.SplitN(strings.TrimSpace(row), "|", 6)
		if len(fields) < 6 {
			continue
		}
		uid, _ := strconv.ParseUint(fields[2], 10, 32)
		job := Queued{State: fields[4], Reason: fields[5], UID: uint32(uid), Elapsed: timeUsed(fields[3])}
		if found.State == "" || fields[0] == id {
			found = job
		}
		if job.IsRunning() && strings.HasPrefix(fields[1], id+"_") {
			tasks = append(tasks, fields[1])
		}
	}
	slices.SortFunc(tasks, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	found.Tasks = tasks
	return found
}

// timeUsed reads [[DAYS-]HOURS:]MINUTES:SECONDS.
func timeUsed(text string) (used time.Duration) {
	fields := strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == ':' })
	for i, unit := range []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour} {
		if i < len(fields) {
			count, _ := strconv.Atoi(fields[len(fields)-1-i])
			used += time.Duration(count) * unit
		}
	}
	return used
}
