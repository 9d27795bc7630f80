package doctor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"
	"syscall"

	"commprof/internal/check"
	"commprof/internal/config"
	"commprof/internal/passwd"
	"commprof/internal/release"
	"commprof/server/api"
	"commprof/slurm"
	"commprof/store"
)

// canRead tells whether this host and user are meant to have an account: only they can open its password.
func canRead(account config.Account) bool {
	_, err := account.Password()
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)
}

func (v *visit) database(ctx context.Context) check.Results {
	const link = check.Database
	database := v.settings.Database
	results := slices.Concat(
		v.tryAccount(database.Server, "The tables at "+database.Address+" are up to date.", func(db *store.Store) error {
			return cmp.Or(db.CheckSchema(ctx), db.CheckServerRights(ctx))
		}),
		v.tryAccount(database.Collector, "The nodes' account can write.", func(db *store.Store) error { return db.CheckNodeRights(ctx) }),
		v.serversPassword(), v.binaryLog(ctx))
	if len(results) > 0 {
		return results
	}
	if os.Geteuid() == 0 && v.isNode() {
		return link.Fail("This node lacks %s.", database.Collector.PasswordFile).Do("Copy it from the server's host, for root only.")
	}
	return link.Skip("Only root, on the server's host or on a node, has a password for it.")
}

func (v *visit) tryAccount(account config.Account, good string, work func(*store.Store) error) check.Results {
	const link = check.Database
	if !canRead(account) {
		return nil
	} else if _, err := account.Password(); err != nil {
		return link.Fail("%v.", err).Do("Make it a file that only its owner can read.")
	}
	switch err := store.With(v.settings.Database, account, work); {
	case err == nil:
		return link.Pass("%s", good)
	case errors.Is(err, store.ErrOldSchema):
		return link.Fail("The tables are older than this commprof.").Do("Run `commprof setup`, and restart the server.")
	case errors.Is(err, store.ErrWrongSchema):
		return link.Fail("The tables are newer than this commprof.").Do("Upgrade commprof on this host.")
	case store.IsDenied(err):
		return link.Fail("It refuses %s: %v.", account.User, err).
			Do("Run `commprof setup` on the server's host, and see that %s is the same here as there. "+
				"If this address is in none of the nodes' networks, add --allow with it.", account.PasswordFile)
	case store.IsUntrusted(err):
		return link.Fail("%s cannot be trusted: %v.", v.settings.Database.Address, err).
			Do("Run `commprof setup` on the server's host, restart the database if it says so, and copy the certificates from there.")
	default:
		return link.Fail("%s does not answer %s: %v.", v.settings.Database.Address, account.User, err).
			Do("Start it, let it listen at that address (bind-address, and any firewall), or correct database.address.")
	}
}

// serversPassword matters at the server's next start, even if it runs now.
func (v *visit) serversPassword() check.Results {
	path := v.settings.Database.Server.PasswordFile
	named, _, _ := net.SplitHostPort(v.settings.Server.Address)
	host, _ := os.Hostname()
	var file, socket syscall.Stat_t
	switch err := syscall.Stat(path, &file); {
	case path == "" || os.Geteuid() != 0:
	case err != nil && slurm.ShortHost(named) == slurm.ShortHost(host):
		return check.Database.Fail("This is the server's host, and it lacks %s.", path).
			Do("Restore it. If it is lost, drop the account, and run `commprof setup`.")
	case err == nil && syscall.Stat(v.settings.Server.Socket, &socket) == nil &&
		socket.Uid != 0 && socket.Uid != file.Uid && (file.Gid == 0 || file.Mode&0o040 == 0):
		return check.Database.Fail("The server's account cannot read %s.", path).Do("Run: chown %d %s", socket.Uid, path)
	}
	return nil
}

func (v *visit) accounting(ctx context.Context) check.Results {
	const link = check.Accounting
	controller, err := v.controller()
	if err != nil {
		return link.Fail("%v", err).Do("Start slurmctld. If Slurm's commands are not on the PATH, set slurm.bin_dir.")
	}
	client := v.slurm
	client.Cluster = controller["ClusterName"]
	if _, err := client.Runs(ctx, []uint32{1}); err != nil {
		return link.Fail("%v", err).Do("Start slurmdbd, and see that slurm.conf has AccountingStorageType=accounting_storage/slurmdbd.")
	}
	accounting, _ := v.slurm.AccountingSettings(ctx)
	var socket syscall.Stat_t
	if syscall.Stat(v.settings.Server.Socket, &socket) == nil {
		account := passwd.Name(ctx, socket.Uid)
		if hidden, _ := v.slurm.HidesJobsFrom(ctx, account, controller, accounting); hidden {
			return link.Fail("PrivateData hides users' jobs from the server's account, %s.", account).
				Do("Run: %s", slurm.MakeOperator(account))
		}
	}
	if _, err := v.slurm.Backlog(ctx); err != nil {
		return link.Warn("sdiag fails: %v.", err).Do("Mend that. Without it, a job that accounting loses gets no report.")
	}
	return link.Pass("sacct answers.")
}

func (v *visit) server(ctx context.Context) check.Results {
	const link = check.Server
	problems, err := api.FetchHealth(ctx, v.settings)
	if err == nil && problems != "" {
		return link.Fail("It is not well: %s.", problems).Do("Mend what else fails here. Its log has the details.")
	}
	var about *api.About
	if err == nil {
		about, err = api.FetchAbout(ctx, v.settings)
	}
	// Other hosts have no socket, and come by the address.
	if err == nil && v.settings.Server.Address != "" && v.settings.Server.RelaySecretFile == "" {
		elsewhere := *v.settings
		elsewhere.Server.Socket = ""
		_, err = api.FetchAbout(ctx, &elsewhere)
	}
	switch {
	case about != nil && about.Stale:
		return link.Fail("It runs with settings that have changed since.").Do("Restart commprof-server.")
	case err != nil:
		return link.Fail("%v.", err).
			Do("Start commprof-server. From other hosts, server.address must reach its server.listen, and MUNGE or sackd must run.")
	case about.Version != release.Version():
		return link.Warn("It is commprof %s, and this is %s.", about.Version, release.Version()).
			Do("Upgrade the older of them, and restart the server.")
	default:
		return link.Pass("It answers, and knows who you are.")
	}
}
