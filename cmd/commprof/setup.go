package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"commprof/admin/setup"
	"commprof/internal/config"
	"commprof/report"
)

func setupCommand(path *string) *cobra.Command {
	var out output
	var request setup.Request
	command := &cobra.Command{
		Use: "setup", Short: "Write the configuration from what Slurm says, and prepare the database", Args: cobra.NoArgs,
		Long: `Write the configuration from what Slurm says, and prepare the database.

Run it as root on the server's host, and again after each upgrade or when nodes
join in a new network. It turns TLS on, and lets the database's accounts log in
only from the cluster's addresses. It keeps the passwords that are there.`,
		Example: `  commprof setup --dry-run
  commprof setup --smtp mail.example.org:25 --mail-domain example.org
  commprof setup --print-sql > for-the-dba.sql`,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if request.Path, err = filepath.Abs(cmp.Or(*path, os.Getenv(config.PathVariable), config.DefaultPath)); err != nil {
				return err
			}
			outcome, err := setup.Run(command.Context(), request)
			if err != nil {
				return err
			}
			text := outcome.String()
			if request.PrintSQL && out.format != report.JSON {
				command.PrintErr(text)
				text = outcome.SQL
			}
			if err := out.printText(command, outcome, text); err != nil || outcome.Unfinished == "" {
				return err
			}
			return errors.New(outcome.Unfinished)
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&request.DryRun, "dry-run", "n", false, "say what would change, and change nothing")
	flags.BoolVar(&request.PrintSQL, "print-sql", false, "write the files, and print the SQL for a DBA instead of running it")
	flags.StringVar(&request.Database, "database", "", "the database's `HOST:PORT`, as nodes reach it (default slurmdbd's)")
	flags.StringSliceVar(&request.Allow, "allow", nil, "let collectors log in from this `NETWORK` too, such as 10.1.0.0/16")
	flags.StringVar(&request.SMTP, "smtp", "", "send mail through `HOST:PORT` (default sendmail)")
	flags.StringVar(&request.MailDomain, "mail-domain", "", "the `DOMAIN` of users' addresses (default Slurm's MailDomain)")
	flags.StringVar(&request.ServerAccount, "server-account", "commprof", "the `USER` that the server runs as")
	flags.StringVar(&request.Admin.User, "db-admin", "root", "the database's administrator, `USER`")
	flags.StringVar(&request.Admin.PasswordFile, "db-admin-password-file", "", "read that one's password from `FILE`")
	flags.StringVar(&request.AdminSocket, "db-socket", "",
		"log that one in at the socket `PATH` (default the usual ones, if the database is on this host)")
	out.addFormat(command)
	return command
}
