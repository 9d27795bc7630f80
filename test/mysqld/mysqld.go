// Package mysqld runs a throwaway database server: MariaDB, or the MySQL that COMMPROF_TEST_MYSQL names.
package mysqld

import (
	"database/sql"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Server has an empty schema named test.
type Server struct {
	Folder, Socket string
	Process        *os.Process
	Root           *sql.DB // takes several statements at once
}

// Start runs a server until the test ends. Its buffer pool and packet limit keep their defaults; only durability is given up.
func Start(tb testing.TB, options ...string) Server {
	tb.Helper()
	folder, err := os.MkdirTemp("", "commprof-db-") //nolint:usetesting // a test's own folder can be too long for a socket's path
	check(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(folder) })
	self, err := user.Current()
	check(tb, err)
	data, socket := filepath.Join(folder, "data"), filepath.Join(folder, "socket")
	common := []string{"--no-defaults", "--datadir=" + data, "--user=" + self.Username, "--tmpdir=" + folder}
	prepare := exec.Command("mariadb-install-db", append(common, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	program := "/usr/sbin/mariadbd"
	if prefix := os.Getenv("COMMPROF_TEST_MYSQL"); prefix != "" {
		if _, err := os.Stat(filepath.Join(prefix, "installed")); err != nil {
			tb.Skipf("there is no MySQL in %s; scripts/install-mysql puts one there", prefix)
		}
		prepare, program = exec.Command("cp", "-r", filepath.Join(prefix, "empty"), data), filepath.Join(prefix, "bin", "mysqld")
		common = append(common, "--mysqlx=OFF", "--skip-log-bin")
	}
	if output, err := prepare.CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	log := filepath.Join(folder, "error.log")
	server := exec.Command(program, slices.Concat(common, []string{
		"--socket=" + socket, "--skip-networking", "--log-error=" + log, "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0",
	}, options)...)
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(tb, server.Start())
	tb.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })

	settings := mysql.NewConfig()
	settings.User, settings.Net, settings.Addr, settings.MultiStatements, settings.Logger = "root", "unix", socket, true, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(settings)
	check(tb, err)
	root := sql.OpenDB(connector)
	tb.Cleanup(func() { _ = root.Close() })
	for deadline := time.Now().Add(2 * time.Minute); root.Ping() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(log)
			tb.Fatalf("%s does not answer:\n%s", program, said)
		}
	}
	_, err = root.Exec("CREATE DATABASE test")
	check(tb, err)
	return Server{folder, socket, server.Process, root}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
