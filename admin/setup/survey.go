package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"commprof/etc"
	"commprof/internal/config"
	"commprof/internal/passwd"
	"commprof/slurm"
)

const serverPort = "6830"

// site is what the cluster and this host's files say.
type site struct {
	Request
	controller, accounting slurm.Settings
	oldText, text          string // of the configuration
	chosen                 []string
	settings               *config.Config
	server, collector      password
}

type choice struct {
	key   string
	value any
}

func survey(ctx context.Context, request Request) (*site, error) {
	old, err := os.ReadFile(request.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s := &site{Request: request, oldText: string(old), text: cmp.Or(string(old), etc.Config)}
	if s.settings, err = config.Parse(s.Path, s.text); err != nil {
		return nil, err
	}
	client := slurm.Client{BinDir: s.settings.Slurm.BinDir}
	if err := s.askSlurm(ctx, client); err != nil {
		return nil, err
	}
	var choices []choice
	if s.settings.Cluster == "" { // a file that names its cluster is the administrator's
		if choices, err = s.learn(ctx, client); err != nil {
			return nil, err
		}
	}
	if err := s.choose(choices); err != nil {
		return nil, err
	}
	if s.server, err = passwordOf(s.settings.Database.Server); err != nil {
		return nil, err
	}
	s.collector, err = passwordOf(s.settings.Database.Collector)
	return s, err
}

// briefly bounds a question to a service that may hang.
func briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, 15*time.Second, errors.New("no answer came within 15 s"))
}

func (s *site) askSlurm(ctx context.Context, client slurm.Client) (err error) {
	ctx, cancel := briefly(ctx)
	defer cancel()
	if s.controller, err = client.Settings(ctx); err != nil {
		return fmt.Errorf("setup needs a host with Slurm's commands, and a controller that answers: %w", cmp.Or(context.Cause(ctx), err))
	}
	if err := s.controller.CheckCluster(s.settings); err != nil {
		return err
	}
	if !strings.HasSuffix(s.controller["AccountingStorageType"], "slurmdbd") {
		return errors.New("commprof needs Slurm's accounting: set up slurmdbd, and AccountingStorageType=accounting_storage/slurmdbd")
	}
	if s.accounting, err = client.AccountingSettings(ctx); err != nil {
		return fmt.Errorf("slurmdbd, or its database, does not answer: %w", cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// learn gives the cluster's own word for each key that still has its default.
func (s *site) learn(ctx context.Context, client slurm.Client) ([]choice, error) {
	nodes, err := client.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	defaults, choices := config.Defaults(), []choice{{"cluster", s.controller["ClusterName"]}}
	add := func(wanted bool, key string, value any) {
		if wanted {
			choices = append(choices, choice{key, value})
		}
	}
	have := s.settings
	add(have.Database.Address == defaults.Database.Address && s.Database == "", "database.address", s.databaseAddress(host))
	add(have.Database.Nodes == defaults.Database.Nodes, "database.nodes", max(1, len(nodes)))
	add(have.Server.Listen == "", "server.listen", ":"+serverPort)
	add(have.Server.Listen == "" && have.Server.Address == "", "server.address", net.JoinHostPort(host, serverPort))
	add(have.Mail.Domain == "" && s.MailDomain == "" && s.controller["MailDomain"] != "",
		"mail.domain", strings.TrimPrefix(s.controller["MailDomain"], "@"))

	folder := filepath.Dir(s.Path)
	elsewhere := folder != filepath.Dir(config.DefaultPath)
	add(elsewhere && have.Database.Server == defaults.Database.Server, "database.server_password_file",
		filepath.Join(folder, "server.password"))
	add(elsewhere && have.Database.Collector == defaults.Database.Collector, "database.collector_password_file",
		filepath.Join(folder, "collector.password"))
	// A service's PATH is not root's.
	if sacct, err := exec.LookPath("sacct"); err == nil {
		add(have.Slurm.BinDir == "" && !slices.Contains([]string{"/bin", "/usr/bin", "/usr/local/bin"}, filepath.Dir(sacct)),
			"slurm.bin_dir", filepath.Dir(sacct))
	}
	return choices, nil
}

// databaseAddress is slurmdbd's, as other hosts can say it.
func (s *site) databaseAddress(thisHost string) string {
	host := thisHost
	for _, candidate := range []string{s.accounting["StorageHost"], s.controller["AccountingStorageHost"], s.accounting["DbdHost"]} {
		if candidate != "" && candidate != "localhost" && !net.ParseIP(candidate).IsLoopback() {
			host = candidate
			break
		}
	}
	return net.JoinHostPort(host, cmp.Or(strings.TrimLeft(s.accounting["StoragePort"], "0"), "3306"))
}

// choose puts the choices into the text, with the flags that differ from what it says.
func (s *site) choose(choices []choice) (err error) {
	for _, flag := range []struct{ name, key, given, present string }{
		{"database", "database.address", s.Database, s.settings.Database.Address},
		{"smtp", "mail.smtp", s.SMTP, s.settings.Mail.SMTP},
		{"mail-domain", "mail.domain", s.MailDomain, s.settings.Mail.Domain},
	} {
		if flag.given != "" && flag.given != flag.present {
			if err := config.Check(flag.key, flag.given); err != nil {
				return fmt.Errorf("--%s: %w", flag.name, err)
			}
			choices = append(choices, choice{flag.key, flag.given})
		}
	}
	for _, c := range choices {
		if s.text, err = config.Set(s.text, c.key, c.value); err != nil {
			return err
		}
		s.chosen = append(s.chosen, fmt.Sprintf("%s = %#v", c.key, c.value))
	}
	if s.settings, err = config.Parse(s.Path, s.text); err != nil {
		return fmt.Errorf("cannot set %s; edit the file by hand: %w", strings.Join(s.chosen, ", "), err)
	}
	return nil
}

func (s *site) notes(ctx context.Context) []string {
	notes := []string{}
	if s.oldText != "" && s.text != s.oldText {
		notes = append(notes, "The daemons read their settings when they start, so restart those that run.")
	}
	if mail := s.settings.Mail; mail.SMTP == "" {
		if _, err := exec.LookPath(mail.Sendmail); err != nil {
			notes = append(notes, "This host has no "+mail.Sendmail+", so no mail can go yet. Run setup again with --smtp HOST:PORT.")
		}
	}
	if s.settings.Mail.Domain == "" {
		notes = append(notes, "Slurm has no MailDomain, so reports go to USER at this host's name. "+
			"To change that, run setup again with --mail-domain DOMAIN.")
	}
	if _, exists := passwd.UID(ctx, s.ServerAccount); !exists {
		notes = append(notes, fmt.Sprintf("There is no account %s for the server to run as. "+
			"Make it (useradd --system %[1]s), and run setup again.", s.ServerAccount))
	}
	return notes
}
