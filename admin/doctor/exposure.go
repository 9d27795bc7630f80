package doctor

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"commprof/internal/addresses"
	"commprof/internal/check"
	"commprof/internal/config"
	"commprof/internal/release"
	"commprof/store"
)

const closeIt = "Run `commprof setup` on the server's host, and do what it says."

// exposure looks for traffic in plain text, and for what can be reached from outside the cluster.
func (v *visit) exposure(ctx context.Context) (results check.Results) {
	database, server := v.settings.Database, v.settings.Server
	if !database.TLS.On() && !addresses.IsWithinHost(database.Address) {
		results = append(results, check.Database.Fail("Jobs' data goes to %s in plain text.", database.Address).Do(closeIt)...)
	}
	isServers := database.Server.PasswordFile != "" && canRead(database.Server)
	if database.PublicKey == "" {
		results = append(results, check.Database.Fail("Jobs' data is not sealed, so one node can read what another sends.").Do(closeIt)...)
	} else if err := database.Keys().Check(database.PublicKey); err != nil && isServers {
		results = append(results, check.Server.Fail("Jobs wait, as %v.", err).Do("Restore it, for the server's account alone.")...)
	}
	for _, account := range []config.Account{database.Server, database.Collector} {
		var login store.Login
		if !canRead(account) || store.With(database, account, func(db *store.Store) (err error) {
			login, err = db.OwnLogin(ctx)
			return err
		}) != nil {
			continue // another check says why
		}
		if login.IsOpen() {
			results = append(results, check.Database.Fail("The account %s works from every host.", login.User).Do(closeIt)...)
		} else if login.IsExposed() {
			results = append(results, check.Database.Fail("The account %s works without TLS.", login.User).Do(closeIt)...)
		}
	}
	if server.Listen != "" && !server.TLS.On() && !addresses.IsWithinHost(server.Listen) {
		results = append(results, check.Server.Fail("It sends reports to other hosts in plain text.").Do(closeIt)...)
	}
	switch {
	case !addresses.IsEvery(server.Listen):
	case addresses.HostOf(server.Listen) == "":
		results = append(results, check.Server.Fail("It listens on every address of its host.").Do(closeIt)...)
	default:
		results = append(results, check.Server.Warn("It listens on every address of its host, as server.listen says.").
			Do("Name one address there, or keep the port within the cluster by a firewall.")...)
	}
	return append(results, installation()...)
}

// installation looks at who can change what root runs on the nodes. Only root asks, as a user may have a copy of their own.
func installation() check.Results {
	libraries, err := release.LibraryFolder()
	if err != nil || os.Geteuid() != 0 {
		return nil
	}
	paths, _ := filepath.Glob(filepath.Join(libraries, "*"))
	program, _ := os.Executable()
	for _, path := range append(paths, program) {
		for ; len(path) > 1; path = filepath.Dir(path) {
			var status syscall.Stat_t
			switch {
			case syscall.Stat(path, &status) != nil || status.Uid == 0 && status.Mode&syscall.S_ISVTX != 0:
			case status.Mode&0o002 != 0:
				return check.Plugin.Fail("Every user can change %s, and so what root runs.", path).Do("Run: chmod o-w %s", path)
			case status.Uid != 0 || status.Gid != 0 && status.Mode&0o020 != 0:
				return check.Plugin.Warn("Someone other than root can change %s, and so what root runs.", path).
					Do("Run: chown root %s; chmod g-w %[1]s", path)
			}
		}
	}
	return nil
}
