package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/internal/config"
)

const lookUpLimit = 2 * time.Second

// coveredBy goes by the uid in Slurm's credential. SPANK offers the partition and account only as variables, which
// slurmstepd overwrites in a batch step. Forging them in another gains nothing that --profile-comm=off does not give.
func (s step) coveredBy(policy config.Policy) (bool, error) {
	uid := strconv.FormatUint(uint64(s.uid), 10)
	if !policy.Covers(s.environment["SLURM_JOB_PARTITION"], s.environment["SLURM_JOB_ACCOUNT"]) ||
		slices.Contains(policy.ExcludeUsers, uid) {
		return false, nil
	}
	if !slices.ContainsFunc(policy.ExcludeUsers, func(user string) bool { return strings.Trim(user, "0123456789") != "" }) {
		return true, nil
	}
	name, err := userName(uid)
	if err != nil {
		return false, fmt.Errorf("policy.exclude_users: no name for uid %s: %w", uid, err)
	}
	return !slices.Contains(policy.ExcludeUsers, name), nil
}

// userName asks in a process of its own, which can be killed if the directory service hangs.
func userName(uid string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookUpLimit)
	defer cancel()
	getent := exec.CommandContext(ctx, "/usr/bin/getent", "passwd", uid)
	getent.WaitDelay = lookUpLimit
	entry, err := getent.Output()
	if ctx.Err() != nil {
		return "", fmt.Errorf("getent gave no answer in %v", lookUpLimit)
	}
	name, _, _ := strings.Cut(string(entry), ":")
	return name, err
}
