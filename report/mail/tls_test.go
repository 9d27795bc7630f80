package mail_test

import (
	"crypto/tls"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"commprof/internal/config"
	"commprof/report/mail"
	"commprof/test/rig"
)

// startSMTP runs the test cluster's mail server, and returns its address and a count of what it has taken.
func startSMTP(t *testing.T, options ...string) (address string, delivered func() int) {
	address, box := "127.0.0.1:"+rig.FreePort(t), filepath.Join(t.TempDir(), "box")
	serve(t, address, append([]string{"--class", "aiosmtpd.handlers.Mailbox", box}, options...)...)
	return address, func() int {
		files, _ := filepath.Glob(filepath.Join(box, "new", "*"))
		return len(files)
	}
}

func serve(t *testing.T, address string, options ...string) {
	server := exec.Command("/usr/bin/python3", append([]string{"-B", "-m", "aiosmtpd", "--nosetuid", "--listen", address}, options...)...)
	server.Dir = "testdata"
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			_ = connection.Close()
			break
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestTLS(t *testing.T) {
	authority := rig.NewAuthority(t)
	ours, theirs := authority.File, rig.NewAuthority(t).File
	right, misnamed := authority.Issue("127.0.0.1"), authority.Issue("other.test")
	type attempt struct{ mode, caFile, refusal string }
	for name, c := range map[string]struct {
		options  []string
		attempts []attempt
	}{
		"insists on STARTTLS": {[]string{"--tlscert", right.File, "--tlskey", right.KeyFile},
			[]attempt{{"starttls", ours, ""}, {"auto", ours, ""}, {"none", "", "STARTTLS"}}},
		"would take plain text too": {[]string{"--tlscert", right.File, "--tlskey", right.KeyFile, "--no-requiretls"}, []attempt{
			{"starttls", theirs, "unknown authority"}, {"auto", "", "unknown authority"},
		}},
		"has another's name": {[]string{"--tlscert", misnamed.File, "--tlskey", misnamed.KeyFile, "--no-requiretls"},
			[]attempt{{"auto", ours, "cannot validate certificate"}}},
		"speaks only TLS": {[]string{"--smtpscert", right.File, "--smtpskey", right.KeyFile},
			[]attempt{{"tls", ours, ""}, {"tls", theirs, "unknown authority"}}},
		"has no TLS": {nil, []attempt{
			{"auto", "", ""}, {"auto", ours, "STARTTLS"}, {"starttls", "", "STARTTLS"}, {"tls", ours, "TLS handshake"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address, delivered := startSMTP(t, c.options...)
			for _, a := range c.attempts {
				mailer, before := mail.New(config.Mail{
					From: "commprof", Domain: "site.test", SMTP: address, TLS: a.mode, CAFile: a.caFile,
				}), delivered()
				_, err := mailer.Check(t.Context())
				if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted != (a.refusal == "unknown authority" ||
					a.refusal == "cannot validate certificate") {
					t.Errorf("%+v: a check gave %v", a, err)
				}
				_, err = mailer.Deliver(t.Context(), letterOf(t, "a"), mail.Addresses{Owner: "a"}, nil)
				if sent := a.refusal == ""; sent != (err == nil) || sent != (delivered() > before) ||
					!sent && !strings.Contains(err.Error(), a.refusal) {
					t.Errorf("%+v: %v, and %d delivered", a, err, delivered()-before)
				}
			}
		})
	}
}
