package slurm

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/internal/retry"
)

// TimeLeft reports false for no job, for one without a limit, and if the controller does not answer soon.
func (c Client) TimeLeft(ctx context.Context, job string) (time.Duration, bool) {
	if job == "" {
		return 0, false
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	output, _ := c.squeue(ctx, "%A %L", job)
	for line := range strings.Lines(output) { // an array's last task has the id of them all
		if id, left, _ := strings.Cut(strings.TrimSpace(line), " "); id == job && strings.Contains(left, ":") {
			return timeUsed(left), true
		}
	}
	return 0, false
}

// EndSteps kills the job's steps that some of a host's srun processes started, and waits until they are gone.
func (c Client) EndSteps(ctx context.Context, job, host string, sruns []int) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	for pauses := retry.Backoff(50*time.Millisecond, 2*time.Second); ; retry.Sleep(ctx, pauses.NextBackOff()) {
		// Only scontrol tells who started a step, but it fails if there are none, and does not say so on standard error.
		listed, err := c.squeue(ctx, "%i", job, "--steps")
		if err != nil {
			return fmt.Errorf("cannot make sure that a stopped run's steps have ended: %w", err)
		} else if strings.TrimSpace(listed) == "" {
			return nil
		}
		records, err := c.show(ctx, srunKey, "step", job)
		if steps := stepsStartedBy(records, host, sruns); len(steps) > 0 {
			_, _ = c.run(ctx, "scancel", append([]string{"--signal=KILL"}, steps...)...) // one may have ended meanwhile
		} else if err == nil {
			return nil
		}
	}
}

const srunKey = "SrunHost:Pid="

func stepsStartedBy(records []record, host string, sruns []int) (steps []string) {
	short := func(name string) string { return strings.Split(name, ".")[0] }
	numbered, srun := regexp.MustCompile(`^\S+\.\d+\S*`), regexp.MustCompile(`^(\S+):(\d+)`)
	for _, step := range records {
		if id, match := numbered.FindString(step.line("StepId=")), srun.FindStringSubmatch(step.line(srunKey)); id != "" && match != nil {
			if pid, _ := strconv.Atoi(match[2]); short(match[1]) == short(host) && slices.Contains(sruns, pid) {
				steps = append(steps, id)
			}
		}
	}
	return steps
}
