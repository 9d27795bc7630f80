// Package slurm asks Slurm about jobs. No other package runs Slurm's commands.
package slurm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"commprof/internal/config"
)

const commandTimeout = time.Minute

// Client runs Slurm's commands for one cluster.
type Client struct {
	Cluster string
	BinDir  string // empty to search PATH
}

// For gives the client of the configured cluster.
func For(settings *config.Config) Client {
	return Client{Cluster: settings.Cluster, BinDir: settings.Slurm.BinDir}
}

func (c Client) run(ctx context.Context, name string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, filepath.Join(c.BinDir, name), arguments...)
	command.Env = append(os.Environ(), "SLURM_TIME_FORMAT=%s")
	command.WaitDelay = time.Second
	var complaint bytes.Buffer
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", name, err, strings.TrimSpace(complaint.String()))
	}
	return string(output), nil
}

// askController takes a job that the controller has forgotten, or never had, as an empty answer.
func (c Client) askController(ctx context.Context, name string, arguments ...string) (string, error) {
	output, err := c.run(ctx, name, arguments...)
	if err != nil && strings.Contains(err.Error(), "Invalid job id") {
		return "", nil
	}
	return output, err
}

func (c Client) squeue(ctx context.Context, format, jobs string, options ...string) (string, error) {
	return c.askController(ctx, "squeue", append([]string{"--all", "--noheader", "--format=" + format, "--jobs=" + jobs}, options...)...)
}

// sacct shows every run of every user's jobs on the cluster.
func (c Client) sacct(ctx context.Context, format string, options ...string) (string, error) {
	always := []string{"--allusers", "--duplicates", "--noheader", "--noconvert", "--clusters=" + c.Cluster, "--format=" + format}
	return c.run(ctx, "sacct", append(always, options...)...)
}
