// Package setup prepares the server's host: the configuration, passwords and certificates, and the database's accounts and tables.
package setup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"commprof/internal/config"
	"commprof/internal/release"
	"commprof/slurm"
)

// Request is what the administrator chose. All but Path may be empty.
type Request struct {
	Path                       string // of the configuration
	Database, SMTP, MailDomain string
	ServerAccount              string // that the server runs as
	Admin                      config.Account
	AdminSocket                string
	Allow                      []string // more networks of nodes
	DryRun, PrintSQL           bool
}

// Outcome is what was done, or in a dry run what would be. Its types are the JSON.
type Outcome struct {
	DryRun            bool     `json:"dry_run"`
	Changes           []string `json:"changes"`
	Settings          []string `json:"settings"` // that are written to the configuration
	Notes             []string `json:"notes"`
	SQL               string   `json:"sql,omitempty"`
	Config            string   `json:"config"`
	Certificates      []string `json:"certificates"` // that go to every host with it
	RestartDatabase   bool     `json:"restart_database"`
	Unfinished        string   `json:"unfinished,omitempty"` // what must be done before setup can go on
	CollectorPassword string   `json:"collector_password_file"`
	PlugstackFile     string   `json:"plugstack_file"`
	PlugstackLine     string   `json:"plugstack_line"`
}

// change is one step. Each is found by looking, so a second run has none.
type change struct {
	text  string
	apply func(context.Context) error
}

// Run looks at everything before it changes anything.
func Run(ctx context.Context, request Request) (*Outcome, error) {
	s, err := survey(ctx, request)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{
		DryRun: request.DryRun, Changes: []string{}, Settings: append([]string{}, s.chosen...), Notes: s.notes(ctx), Config: request.Path,
		CollectorPassword: s.settings.Database.Collector.PasswordFile, PlugstackFile: s.controller.Plugstack(),
	}
	outcome.Certificates, outcome.RestartDatabase, outcome.Unfinished = []string{}, s.restart, s.blocked
	for _, file := range slices.Compact([]string{s.settings.Database.TLS.CAFile, s.settings.Server.TLS.CAFile}) {
		if file != "" {
			outcome.Certificates = append(outcome.Certificates, file)
		}
	}
	if outcome.PlugstackLine, err = plugstackLine(request.Path); err != nil {
		return nil, err
	}
	changes := s.changes
	switch {
	case s.blocked != "":
		outcome.Settings, outcome.Notes = []string{}, []string{}
	case request.PrintSQL:
		changes, outcome.SQL = s.fileChanges(ctx), s.grants(request.DryRun).SQL()
	default:
		more, err := s.databaseChanges(ctx)
		if err != nil {
			return nil, err
		}
		changes = append(s.fileChanges(ctx), more...)
	}
	if hidden, _ := slurm.For(s.settings).HidesJobsFrom(ctx, s.ServerAccount, s.controller, s.accounting); hidden && s.blocked == "" {
		outcome.Unfinished = "Slurm's PrivateData hides users' jobs from the server's account, so it could report none. Run `" +
			slurm.MakeOperator(s.ServerAccount) + "`, and then setup again."
	}
	for _, next := range changes {
		if !request.DryRun {
			if err := next.apply(ctx); err != nil {
				return nil, fmt.Errorf("cannot %s: %w", next.text, err)
			}
		}
		outcome.Changes = append(outcome.Changes, next.text)
	}
	return outcome, nil
}

func plugstackLine(configPath string) (string, error) {
	libraries, err := release.LibraryFolder()
	line := "optional " + filepath.Join(libraries, release.PluginName)
	if configPath != config.DefaultPath {
		line += " config=" + configPath
	}
	return line, err
}

func (o *Outcome) String() string {
	var text strings.Builder
	switch {
	case len(o.Changes) == 0:
		text.WriteString("Nothing needs to change on this host.\n")
	case o.DryRun:
		text.WriteString("This is a dry run. Setup would:\n")
	default:
		text.WriteString("Done:\n")
	}
	for _, change := range o.Changes {
		fmt.Fprintf(&text, "  - %s\n", change)
		if change == "write "+o.Config && len(o.Settings) > 0 {
			fmt.Fprintf(&text, "      %s\n", strings.Join(o.Settings, "\n      "))
		}
	}
	for _, note := range o.Notes {
		fmt.Fprintf(&text, "\n%s\n", note)
	}
	if o.RestartDatabase {
		text.WriteString("\nThe database takes up its new certificate when you restart it (systemctl restart mariadb).\n" +
			"Do that before you start or restart commprof-server. slurmdbd reconnects by itself.\n")
	}
	if o.Unfinished != "" {
		return text.String()
	}
	if o.SQL != "" {
		text.WriteString("\nHave the SQL run on the accounting database, and then run `commprof setup` again. It holds the passwords.\n")
		return text.String()
	}
	fmt.Fprintf(&text, `
What is left, unless you have done it:
  1. Copy %s to every login and compute node,
     and %s to the compute nodes, for root only.
  2. Add this line to %s on all of them:
       %s
  3. Start or restart commprof-server here, and commprof-collector on the compute nodes.
  4. Check it all with: commprof doctor --job
`, strings.Join(append([]string{o.Config}, o.Certificates...), ", "), o.CollectorPassword, o.PlugstackFile, o.PlugstackLine)
	return text.String()
}
