package doctor

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/check"
	"commprof/internal/config"
	"commprof/internal/retry"
	"commprof/probe/preload"
	"commprof/profile"
	"commprof/server/api"
	"commprof/slurm"
	"commprof/store"
)

// TestJob is a job that fails unless the probe is loaded into its task.
type TestJob struct {
	Settings *config.Config
	Options  []string      // for sbatch
	Patience time.Duration // for each stage
	Progress func(string)
}

// Follow submits the job and waits for its mail.
func (t TestJob) Follow(ctx context.Context) check.Results {
	const link = check.Job
	if slices.ContainsFunc(t.Options, regexp.MustCompile(`^(--array|-a)`).MatchString) {
		return link.Fail("The test job cannot be an array.").Do("Leave that option out.")
	}
	// Without the plugin's note, only a mail type makes Slurm show a --mail-user.
	options := append([]string{
		"--profile-comm", "--job-name=commprof-doctor", "--ntasks=1", "--time=2", "--chdir=/", "--output=/dev/null", "--mail-type=REQUEUE",
	}, t.Options...)
	id, err := slurm.For(t.Settings).Submit(ctx, "srun --mpi=none grep -q /"+preload.ProbeName+" /proc/self/maps", options...)
	if err != nil && strings.Contains(err.Error(), "profile-comm") {
		return link.Fail("sbatch does not know --profile-comm.").Do("Mend the plugin on this host.")
	} else if err != nil {
		return link.Fail("%v", err).Do("Give sbatch what your site needs, as in: commprof doctor --job -- --partition=NAME --account=NAME")
	}
	t.Progress("Submitted job " + id + ". Waiting for it to end.")
	result := t.awaitEnd(ctx, id)
	if result == nil {
		t.Progress("It ran with the probe. Waiting for its mail.")
		result = t.awaitMail(ctx, id)
	}
	if ctx.Err() != nil {
		return link.Fail("Doctor was stopped before job %s had its mail.", id).Do("Run it again.")
	}
	return result
}

func (t TestJob) until(ctx context.Context, holds func() bool) bool {
	for deadline := time.Now().Add(t.Patience); !holds(); {
		if time.Now().After(deadline) || !retry.Sleep(ctx, time.Second) {
			return false
		}
	}
	return true
}

func (t TestJob) awaitEnd(ctx context.Context, id string) check.Results {
	client, state, reason := slurm.For(t.Settings), "", ""
	ended := t.until(ctx, func() bool {
		queued, err := client.Queued(ctx, id)
		if err == nil {
			state, reason = queued.State, queued.Reason
		}
		return err == nil && !queued.IsRunning() && state != "PENDING" && state != "COMPLETING"
	})
	switch {
	case !ended:
		_ = client.Cancel(context.WithoutCancel(ctx), id)
		return check.Job.Fail("Job %s was still %s (%s), and has been cancelled.", id, strings.ToLower(state), reason).
			Do("Allow more time with --wait, or choose idle nodes, as in: commprof doctor --job -- --partition=NAME")
	case state != "COMPLETED" && state != "":
		return check.Job.Fail("Job %s ended as %s: it did not start, or the probe was not loaded into it.", id, state).
			Do("Find its node with `sacct -j %s -o NodeList`. Run `commprof doctor` there, and look for commprof in slurmd's log.", id)
	default:
		return nil
	}
}

func (t TestJob) awaitMail(ctx context.Context, id string) check.Results {
	const link = check.Job
	var state store.MailState
	var failure error
	t.until(ctx, func() bool {
		listing, err := api.FetchJobs(ctx, t.Settings, centre.JobFilter{Since: time.Now().Add(-centre.Day), Limit: 1000})
		if failure = err; err == nil {
			if at := slices.IndexFunc(listing.Jobs, func(job centre.ListedJob) bool { return job.JobID == id }); at >= 0 {
				state = store.MailState(listing.Jobs[at].Mail)
			}
		}
		return state != "" && state != store.MailWaiting && !state.IsDue()
	})
	heard := state != "" && state != store.MailWaiting && t.wasHeard(ctx, id)
	switch {
	case state == store.MailSent && heard && !t.wasNoted(ctx, id):
		return link.Warn("Job %s was mailed, but its SubmitLine lacks the plugin's note. "+
			"A job of which no node reports would get no mail.", id).
			Do("Upgrade commprof on this host, to a release that knows your Slurm.")
	case state == store.MailSent && heard:
		return link.Pass("Job %s was profiled, and the mail system took its mail. It uses no MPI, as that mail will say.", id)
	case failure != nil:
		return link.Fail("Job %s ran, but %v.", id, failure).Do("Mend the server.")
	case !heard:
		return link.Fail("Job %s ran, but its data did not reach the server.", id).
			Do("Find its node with `sacct -j %s -o NodeList`, and read the log of commprof-collector there. Then read the server's.", id)
	default:
		return link.Fail("Job %s has its report, but its mail is %s.", id, state).Do("The server's log has the mail system's answer.")
	}
}

// wasHeard tells a report from the notice that no node has reported.
func (t TestJob) wasHeard(ctx context.Context, id string) bool {
	stored, _, err := api.Fetch(ctx, t.Settings, id, 0, false)
	return err == nil && len(stored.Steps) > 0
}

func (t TestJob) wasNoted(ctx context.Context, id string) bool {
	number, _ := strconv.ParseUint(id, 10, 32)
	t.Patience = min(t.Patience, 20*time.Second) // a short job's record gets its SubmitLine some seconds after its end
	return t.until(ctx, func() bool {
		runs, _ := slurm.For(t.Settings).Runs(ctx, []uint32{uint32(number)})
		return slices.ContainsFunc(runs[uint32(number)], func(run profile.Job) bool { return run.Submission.AwaitsMail })
	})
}
