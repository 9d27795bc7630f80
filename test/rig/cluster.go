package rig

import (
	"bytes"
	"mime"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// notPermitted is ctl's status on a machine without namespaces.
const notPermitted = 77

// Ctl returns the command that controls the test cluster.
func Ctl() string { return Path("test", "cluster", "ctl") }

// Cluster is a running test cluster. Its Shell runs on the host, where Ctl reaches this cluster.
type Cluster struct {
	Shell
	Scratch string // has log/ and home/
}

// StartCluster starts a cluster that ends with the test. Suites that may run at once need different names.
func StartCluster(t testing.TB, name string) Cluster {
	if os.Geteuid() != 0 {
		t.Skip("the cluster needs root; make gets it through sudo")
	}
	c := Cluster{Shell: NewShell(t, "COMMPROF_CLUSTER="+name)}
	c.Timeout = 3 * time.Minute // several clusters share the cores
	up := c.Run(Ctl(), "up")
	if up.Status == notPermitted {
		t.Skip(up.Stderr)
	}
	if up.Status != 0 {
		t.Fatal(up.Stderr)
	}
	c.Scratch = strings.TrimSpace(c.Must(Ctl(), "folder"))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.Run("sh", "-c", `cd "$0"/log && tail -n 15 server* collector* slurmd-*
				grep -s -A30 -m1 'Process received signal' ../home/*/*.out`, c.Scratch).Stdout)
		}
		c.Must(Ctl(), "down")
	})
	return c
}

// Eventually ends the test unless something comes true in time. It looks more rarely the longer it may wait.
func Eventually(t testing.TB, patience time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(patience / 500) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// OnNode runs a shell command as root on head, node1 or node2.
func (c Cluster) OnNode(node, script string) string {
	c.T.Helper()
	return c.Must(Ctl(), "exec", "-n", node, "sh", "-ec", script)
}

// SQL asks the database as its administrator.
func (c Cluster) SQL(statement string) string {
	c.T.Helper()
	return strings.TrimSpace(c.Must(Ctl(), "exec", "mariadb", "--no-defaults", "--socket=/run/mariadb.sock",
		"-N", "commprof", "-e", statement))
}

// Mail is a message that the cluster's SMTP server took.
type Mail struct {
	*mail.Message
	Subject string
	Arrived time.Time
}

// Mails returns every delivered message, repeats included, oldest first.
func (c Cluster) Mails() []Mail {
	c.T.Helper()
	files, _ := filepath.Glob(filepath.Join(c.Scratch, "mail", "new", "*"))
	mails := make([]Mail, len(files))
	for i, file := range files {
		var err error
		if mails[i], err = readMail(file); err != nil {
			c.T.Fatal(err)
		}
	}
	slices.SortFunc(mails, func(a, b Mail) int { return a.Arrived.Compare(b.Arrived) })
	return mails
}

func readMail(file string) (Mail, error) {
	info, err := os.Stat(file)
	if err != nil {
		return Mail{}, err
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return Mail{}, err
	}
	message, err := mail.ReadMessage(bytes.NewReader(content))
	if err != nil {
		return Mail{}, err
	}
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	return Mail{message, subject, info.ModTime()}, err
}
