package slurm

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/profile"
)

// Running returns the ids of all jobs that hold nodes.
func (c Client) Running(ctx context.Context) (map[uint32]bool, error) {
	output, err := c.run(ctx, "squeue", "--all", "--noheader", "--format=%A", "--states="+strings.Join(holdingStates(), ","))
	return idsIn(output), err
}

func holdingStates() []string { return append(runningStates(), "COMPLETING", "STAGE_OUT") }

// Backlog returns how many records the controller has yet to give to accounting.
func (c Client) Backlog(ctx context.Context) (int, error) {
	output, err := c.run(ctx, "sdiag")
	match := regexp.MustCompile(`(?m)^DBD Agent queue size: *(\d+)`).FindStringSubmatch(output)
	if match == nil {
		return 0, errors.Join(err, errors.New("sdiag shows no queue for slurmdbd"))
	}
	return strconv.Atoi(match[1])
}

// Remembered is like Runs for one id, but asks the controller. That knows only a job's latest run, without its steps, and
// forgets it MinJobAge after its end.
func (c Client) Remembered(ctx context.Context, id uint32) (map[uint32][]profile.Job, error) {
	return c.wholeJobs(ctx, []uint32{id}, c.readShown)
}

func (c Client) readShown(ctx context.Context, ids []uint32, runs map[uint32][]profile.Job) error {
	for _, id := range ids {
		records, err := c.show(ctx, "JobId=", "job", strconv.FormatUint(uint64(id), 10))
		if err != nil {
			return err
		}
		for _, shown := range records {
			if job, isJob := jobOf(shown); isJob {
				job.Cluster = c.Cluster
				runs[job.ID] = []profile.Job{job}
			}
		}
	}
	return nil
}

func jobOf(shown record) (job profile.Job, isJob bool) {
	ids, name, _ := strings.Cut("JobId="+shown.line("JobId="), " JobName=")
	own := func(first string) map[string]string { return pairsIn(first + "=" + shown.line(first+"=")) }
	named, times := pairsIn(ids), own("StartTime")
	user, number, _ := strings.Cut(strings.TrimSuffix(own("UserId")["UserId"], ")"), "(")
	id, badID := strconv.ParseUint(named["JobId"], 10, 32)
	uid, badUID := strconv.ParseUint(number, 10, 32)
	job = profile.Job{
		ID: uint32(id), DisplayID: named["JobId"], UID: uint32(uid), User: user, Name: name, Account: own("Priority")["Account"],
		Partition: own("Partition")["Partition"], State: own("JobState")["JobState"], Nodes: own("NodeList")["NodeList"],
	}
	if array := named["ArrayJobId"]; array != "" {
		job.DisplayID = array + "_" + named["ArrayTaskId"]
	} else if leader := named["HetJobId"]; leader != "" {
		job.DisplayID = leader + "+" + named["HetJobOffset"]
	}
	// Until they have come, both times are forecasts.
	if job.Nodes != "" {
		job.Start = parseTime(times["StartTime"])
		job.CPUs, _ = strconv.Atoi(own("NumNodes")["NumCPUs"])
	}
	if !job.Start.IsZero() && slices.Contains(strings.Split(endStates, ","), job.State) {
		job.End, job.ExitCode = parseTime(times["EndTime"]), own("Requeue")["ExitCode"]
		job.Suspended = max(0, job.End.Sub(job.Start)-timeUsed(own("RunTime")["RunTime"])).Round(time.Second)
	} else if !slices.Contains(holdingStates(), job.State) {
		job.Start = time.Time{}
	}
	return job, badID == nil && badUID == nil
}

// pairsIn reads a line of scontrol's that holds none of a user's text. An account's name may have spaces.
func pairsIn(line string) map[string]string {
	pairs, key := map[string]string{}, ""
	for word := range strings.SplitSeq(line, " ") {
		if name, value, isPair := strings.Cut(word, "="); isPair {
			key, pairs[name] = name, strings.TrimPrefix(value, "(null)")
		} else if word != "" {
			pairs[key] += " " + word
		}
	}
	return pairs
}
