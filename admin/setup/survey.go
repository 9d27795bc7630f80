package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"commprof/admin/doctor"
	"commprof/etc"
	"commprof/internal/addresses"
	"commprof/internal/config"
	"commprof/internal/passwd"
	"commprof/slurm"
	"commprof/store"
)

// site is what the cluster and this host's files say.
type site struct {
	Request
	controller, accounting slurm.Settings
	oldText, text          string // of the configuration
	chosen                 []string
	settings               *config.Config
	server, collector      password
	changes                []change // to files

	host                             string // this one
	nodeAddresses, databaseAddresses []netip.Addr
	alsoAllowed                      []netip.Prefix
	unlocated                        []string // nodes that have no address

	isVerified bool   // the database can be reached safely already
	socket     string // the database's, while it cannot
	restart    bool   // it needs one, to use its new certificate
	blocked    string // what the administrator must do before all else

	present    []store.Login
	noAdmin    error    // why those are not known
	plainNodes []string // that still connect without TLS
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
	if s.alsoAllowed, err = allowed(s.Allow); err != nil {
		return nil, err
	}
	if s.host, err = os.Hostname(); err != nil {
		return nil, err
	}
	nodes, err := client.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	s.nodeAddresses, s.unlocated = locate(ctx, nodes)
	choices, err := s.flags()
	if err != nil {
		return nil, err
	}
	isNew := s.settings.Cluster == "" // a file that names its cluster is the administrator's
	if isNew {
		choices = append(s.learn(len(nodes)), choices...)
	}
	if err := s.choose(append(choices, s.narrowPort(ctx, isNew)...)...); err != nil {
		return nil, err
	}
	if s.server, err = passwordOf(s.settings.Database.Server); err != nil {
		return nil, err
	}
	if s.collector, err = passwordOf(s.settings.Database.Collector); err != nil {
		return nil, err
	}
	if host := addresses.HostOf(s.settings.Database.Address); host != "" {
		if s.databaseAddresses = addresses.Of(ctx, host); len(s.databaseAddresses) == 0 {
			return nil, s.unreachable(errors.New("its host has no address"))
		}
	}
	if err := s.trustDatabase(ctx); err != nil || s.blocked != "" {
		return s, err
	}
	s.surveyAccounts(ctx)
	if err := cmp.Or(s.grants(true).Check(), s.provideKey()); err != nil {
		return nil, err
	}
	return s, s.protectPort()
}

// beside names a file in the configuration's folder.
func (s *site) beside(name string) string { return filepath.Join(filepath.Dir(s.Path), name) }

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
func (s *site) learn(nodes int) []choice {
	defaults, choices := config.Defaults(), []choice{{"cluster", s.controller["ClusterName"]}}
	add := func(wanted bool, key string, value any) {
		if wanted {
			choices = append(choices, choice{key, value})
		}
	}
	have := s.settings
	add(have.Database.Address == defaults.Database.Address && s.Database == "", "database.address", s.databaseAddress())
	add(have.Database.Nodes == defaults.Database.Nodes, "database.nodes", max(1, nodes))
	add(have.Mail.Domain == "" && s.MailDomain == "" && s.controller["MailDomain"] != "",
		"mail.domain", strings.TrimPrefix(s.controller["MailDomain"], "@"))

	elsewhere := filepath.Dir(s.Path) != filepath.Dir(config.DefaultPath)
	add(elsewhere && have.Database.Server == defaults.Database.Server, "database.server_password_file", s.beside("server.password"))
	add(elsewhere && have.Database.Collector == defaults.Database.Collector, "database.collector_password_file",
		s.beside("collector.password"))
	// A service's PATH is not root's.
	if sacct, err := exec.LookPath("sacct"); err == nil {
		add(have.Slurm.BinDir == "" && !slices.Contains([]string{"/bin", "/usr/bin", "/usr/local/bin"}, filepath.Dir(sacct)),
			"slurm.bin_dir", filepath.Dir(sacct))
	}
	return choices
}

// databaseAddress is slurmdbd's, as other hosts can say it.
func (s *site) databaseAddress() string {
	host := s.host
	for _, candidate := range []string{s.accounting["StorageHost"], s.controller["AccountingStorageHost"], s.accounting["DbdHost"]} {
		if candidate != "" && candidate != "localhost" && !net.ParseIP(candidate).IsLoopback() {
			host = candidate
			break
		}
	}
	return net.JoinHostPort(host, cmp.Or(strings.TrimLeft(s.accounting["StoragePort"], "0"), "3306"))
}

// flags gives those that differ from what the file says.
func (s *site) flags() (choices []choice, _ error) {
	for _, flag := range []struct{ name, key, given, present string }{
		{"database", "database.address", s.Database, s.settings.Database.Address},
		{"smtp", "mail.smtp", s.SMTP, s.settings.Mail.SMTP},
		{"mail-domain", "mail.domain", s.MailDomain, s.settings.Mail.Domain},
	} {
		if flag.given != "" && flag.given != flag.present {
			if err := config.Check(flag.key, flag.given); err != nil {
				return nil, fmt.Errorf("--%s: %w", flag.name, err)
			}
			choices = append(choices, choice{flag.key, flag.given})
		}
	}
	return choices, nil
}

// choose puts the choices into the text.
func (s *site) choose(choices ...choice) (err error) {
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
	if s.oldText != "" && !strings.Contains(s.oldText, s.settings.Database.PublicKey) {
		notes = append(notes, "Releases that have no database.public_key refuse this configuration, so upgrade a host before it gets it.")
	}
	if len(s.unlocated) > 0 {
		notes = append(notes, fmt.Sprintf("These nodes have no address yet: %s. If theirs will be in another network than the others', "+
			"run setup again with --allow NETWORK/BITS.", some(s.unlocated)))
	}
	if len(s.plainNodes) > 0 {
		notes = append(notes, fmt.Sprintf("These nodes still connect without TLS, so the database goes on allowing that: %s. "+
			"When they have the new files and have restarted their collectors, run setup again.", some(s.plainNodes)))
	}
	if s.has(s.collector.User, store.Login.IsOpen) {
		notes = append(notes, "If another cluster shares this database, run setup there now. Until then its nodes keep their data.")
	}
	if s.has(store.ReaderUser, store.Login.IsExposed) {
		notes = append(notes, "Setup leaves "+store.ReaderUser+" as it is. Unless it is locked, it works from every host or without TLS. "+
			"To close it, see \"Views for Grafana\" in the manual.")
	}
	if mail := doctor.MailSystem(ctx, s.settings.Mail); mail.AnyFailed() {
		notes = append(notes, "Mail will be held until you mend this: "+mail[0].Text+"\n"+mail[0].Fix)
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

func some(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
