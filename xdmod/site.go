// Package xdmod puts the MPIComm realm into an Open XDMoD installation, and runs its ETL there.
package xdmod

import (
	"bytes"
	"context"
	_ "embed" // for query.php
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	realm  = "MPIComm"
	schema = "modw_mpicomm"
)

// Site is an XDMoD installation.
type Site struct {
	Config string `json:"config_dir"`
	Share  string `json:"share_dir"`
	Bin    string `json:"bin_dir"`
}

// Find looks under home for a source install or an RPM's folders. An empty home means the usual places.
func Find(home string) (Site, error) {
	homes := []string{"/", "/opt/xdmod"}
	if home != "" {
		absolute, err := filepath.Abs(home)
		if err != nil {
			return Site{}, err
		}
		homes = []string{absolute}
	}
	for _, home := range homes {
		for _, layout := range []Site{{"etc", "share", "bin"}, {"etc/xdmod", "usr/share/xdmod", "usr/bin"}} {
			site := Site{filepath.Join(home, layout.Config), filepath.Join(home, layout.Share), filepath.Join(home, layout.Bin)}
			if exists(filepath.Join(site.Config, "etl", "etl.json")) && exists(site.overseer()) {
				return site, nil
			}
		}
	}
	return Site{},
		fmt.Errorf("no Open XDMoD under %s: give --home the prefix of a source install, which holds bin, etc and share, or / for the RPM",
			strings.Join(homes, " or "))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s Site) overseer() string { return filepath.Join(s.Share, "tools", "etl", "etl_overseer.php") }

// tools are XDMoD's programs and database. They keep their first error, and run nothing after it.
type tools struct {
	Site
	ctx context.Context
	err error
}

func (t *tools) php(what string, arguments ...string) (said string) {
	if t.err != nil {
		return ""
	}
	output, err := phpCommand(t.ctx, arguments...).CombinedOutput()
	t.err = failure(what, err, string(output))
	return string(output)
}

// pipeline runs one of the module's pipelines, and returns XDMoD's warnings.
func (t *tools) pipeline(name string, options ...string) string {
	return t.php("pipeline mpicomm."+name, append([]string{t.overseer(), "-v", "warning", "-p", "mpicomm." + name}, options...)...)
}

func (t *tools) buildFilterLists() {
	t.php("xdmod-build-filter-lists", filepath.Join(t.Bin, "xdmod-build-filter-lists"), "--quiet", "-r", realm)
}

//go:embed query.php
var queryScript string

// query runs a statement on XDMoD's database, through XDMoD's own settings and account.
func (t *tools) query(statement string, arguments ...string) (rows [][]string) {
	if t.err != nil {
		return nil
	}
	// Standard input, because the arguments may outgrow a command line.
	request, _ := json.Marshal(append([]string{statement}, arguments...)) // strings always can be
	command := phpCommand(t.ctx, "-d", "display_errors=stderr", "-r", strings.TrimPrefix(queryScript, "<?php"),
		filepath.Join(t.Share, "configuration", "linker.php"))
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(request), &complaints
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &rows)
	}
	t.err = failure("XDMoD's database", err, complaints.String()+string(output))
	return rows
}

func phpCommand(ctx context.Context, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "php", arguments...)
	// Out of the terminal's group, so that a second Ctrl-C cannot stop a rollback.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.WaitDelay = 10 * time.Second
	return command
}

// failure quotes the last that a tool said, without stack traces.
func failure(what string, err error, output string) error {
	if err == nil {
		return nil
	}
	const mostLines = 4
	var said []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' && line != "Stack trace:" {
			line, _, _ = strings.Cut(line, `,"stacktrace":`)
			said = append(said, "\n  "+line)
		}
	}
	return fmt.Errorf("%s: %w%s", what, err, strings.Join(said[max(0, len(said)-mostLines):], ""))
}
