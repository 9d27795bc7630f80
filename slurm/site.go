package slurm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"commprof/internal/config"
	"commprof/internal/passwd"
)

// Settings are the keys that a daemon shows of its configuration. One that is not set is empty.
type Settings map[string]string

func parseSettings(output string) Settings {
	settings := Settings{}
	for _, match := range regexp.MustCompile(`(?m)^(\w+) *= (.*)$`).FindAllStringSubmatch(output, -1) {
		if value := strings.TrimSpace(match[2]); value != "(null)" {
			settings[match[1]] = value
		}
	}
	return settings
}

// Settings returns the controller's.
func (c Client) Settings(ctx context.Context) (Settings, error) {
	output, err := c.run(ctx, "scontrol", "show", "config")
	settings := parseSettings(output)
	if settings["ClusterName"] == "" {
		return nil, errors.Join(err, errors.New("scontrol shows no ClusterName"))
	}
	return settings, nil
}

// CheckCluster returns an error if the configuration is for another cluster than this controller's.
func (s Settings) CheckCluster(settings *config.Config) error {
	if settings.Cluster == "" || strings.EqualFold(s["ClusterName"], settings.Cluster) {
		return nil
	}
	return fmt.Errorf("%s: cluster: it is %q, but Slurm's ClusterName is %q", settings.Path, settings.Cluster, s["ClusterName"])
}

// AccountingSettings returns slurmdbd's.
func (c Client) AccountingSettings(ctx context.Context) (Settings, error) {
	output, err := c.run(ctx, "sacctmgr", "show", "config")
	return parseSettings(output), err
}

// Release returns that of this host's commands, such as "22.05". It asks no daemon.
func (c Client) Release(ctx context.Context) (string, error) {
	output, err := c.run(ctx, "sinfo", "--version")
	return releaseOf(output), err
}

func releaseOf(version string) string { return regexp.MustCompile(`\d+\.\d+`).FindString(version) }

// Node is a compute node, as the controller knows it.
type Node struct {
	Name, Host string
	Address    string // a name or a number
	Release    string // of its slurmd; empty if that has never answered
	Up         bool   // it answers, and is not powered down
}

// Nodes lists each node once.
func (c Client) Nodes(ctx context.Context) ([]Node, error) {
	output, err := c.run(ctx, "sinfo", "--all", "--noheader", "--Node", "--format=%N|%n|%v|%t|%o")
	return parseNodes(output), err
}

func parseNodes(output string) (nodes []Node) {
	away, seen := regexp.MustCompile(`^(down|futr|unk)|[*~#%]$`), map[string]bool{}
	for line := range strings.Lines(output) {
		if fields := strings.Split(strings.TrimSpace(line), "|"); len(fields) == 5 && !seen[fields[0]] {
			seen[fields[0]] = true
			nodes = append(nodes, Node{
				Name: fields[0], Host: fields[1], Address: fields[4], Release: releaseOf(fields[2]), Up: !away.MatchString(fields[3]),
			})
		}
	}
	return nodes
}

// Submit gives sbatch a one-line script, and returns the job's id.
func (c Client) Submit(ctx context.Context, script string, options ...string) (string, error) {
	output, err := c.run(ctx, "sbatch", append(options, "--parsable", "--wrap="+script)...)
	id, _, _ := strings.Cut(strings.TrimSpace(output), ";")
	return id, err
}

// Cancel ends a job.
func (c Client) Cancel(ctx context.Context, id string) error {
	_, err := c.run(ctx, "scancel", id)
	return err
}

// Standing is what accounting lets a user see of others' jobs.
type Standing struct {
	Operator    bool     // or administrator
	Coordinates []string // accounts, with those below them
}

// Standing asks slurmdbd about a user. One whom it does not know has none.
// Its search ignores case, and it may have "ann" for "Ann". As in Slurm, a name is theirs only if it has their uid.
func (c Client) Standing(ctx context.Context, user string) (Standing, error) {
	output, err := c.run(ctx, "sacctmgr", "--noheader", "--parsable2", "--readonly", "show",
		"user", "withcoord", "names="+user, "format=User,AdminLevel,Coordinators")
	for line := range strings.Lines(output) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "|"); len(fields) == 3 && passwd.AreOne(ctx, fields[0], user) {
			return Standing{
				Operator:    fields[1] == "Operator" || fields[1] == "Administrator",
				Coordinates: strings.FieldsFunc(fields[2], func(r rune) bool { return r == ',' }),
			}, err
		}
	}
	return Standing{}, err
}

// HidesJobsFrom reports whether PrivateData, in the controller's settings or in slurmdbd's, keeps others' jobs from a user.
func (c Client) HidesJobsFrom(ctx context.Context, user string, controller, accounting Settings) (bool, error) {
	if !strings.Contains(controller["PrivateData"]+accounting["PrivateData"], "jobs") ||
		user == "root" || strings.HasPrefix(controller["SlurmUser"], user+"(") {
		return false, nil
	}
	standing, err := c.Standing(ctx, user)
	return err == nil && !standing.Operator, err
}

// MakeOperator is the command that mends that. It also lets the user cancel jobs, so it is for an administrator to run.
func MakeOperator(user string) string {
	return "sacctmgr add user " + user + " account=root adminlevel=operator"
}
