package mail_test

import (
	"bytes"
	"errors"
	"mime"
	netmail "net/mail"
	"strings"
	"testing"

	"commprof/internal/analysis/summary"
	"commprof/internal/config"
	"commprof/internal/profile"
	"commprof/report/mail"
	"commprof/test/rig"
)

func TestRecipients(t *testing.T) {
	mailer := mail.New(config.Mail{Domain: "site.test"})
	for requested, want := range map[string]string{
		"":                          "owner@site.test",
		"a.b+c@lab.test":            "a.b+c@lab.test",
		"a@lab.test, b ,a@lab.test": "a@lab.test b@site.test",
		"a@lab.test,|/bin/sh":       "a@lab.test",
		"-oQ/tmp":                   "owner@site.test",
		"/etc/passwd":               "owner@site.test",
		"a@lab.test\nBcc: b@x.test": "owner@site.test",
		"a@lab..test":               "owner@site.test",
	} {
		if got := strings.Join(mailer.Recipients(requested, "owner"), " "); got != want {
			t.Errorf("%q: got %s, want %s", requested, got, want)
		}
	}
}

func reportOf(name string) *summary.Report {
	return summary.Of(&profile.Profile{Job: profile.Job{ID: 12, Cluster: "c", Name: name}})
}

func TestSubjectSurvivesAnyName(t *testing.T) {
	mailer := mail.New(config.Mail{From: "commprof", Domain: "site.test"})
	long := strings.Repeat("é", 60)
	for name, want := range map[string]string{"a\r\nBcc: b": "a Bcc: b", "😀": "😀", long: long, "=?utf-8?q?a=0Ab?=": "= ?utf-8?q?a=0Ab?="} {
		message, err := mailer.Compose(reportOf(name), []string{"a@site.test"})
		if err != nil {
			t.Fatal(err)
		}
		var raw bytes.Buffer
		if _, err := message.WriteTo(&raw); err != nil {
			t.Fatal(err)
		}
		parsed, err := netmail.ReadMessage(&raw)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := new(mime.WordDecoder).DecodeHeader(parsed.Header.Get("Subject")); err != nil || got != "Job 12 ("+want+") has no MPI profile" {
			t.Errorf("%q gave %q, %v", name, got, err)
		}
	}
}

func TestSendmailIsJudgedByItsStatus(t *testing.T) {
	send := func(script string) error {
		mailer := mail.New(config.Mail{From: "commprof", Domain: "site.test", Sendmail: rig.NewShell(t).Write("sendmail", "#!/bin/sh\n"+script)})
		message, err := mailer.Compose(reportOf("a"), []string{"a@site.test"})
		if err != nil {
			t.Fatal(err)
		}
		return mailer.Send(t.Context(), message)
	}
	if err := send("cat >/dev/null; echo a warning >&2"); err != nil {
		t.Errorf("a warning gave %v", err)
	}
	if err := send("exit 67"); !errors.Is(err, mail.ErrRefused) {
		t.Errorf("an unknown user gave %v", err)
	}
	if err := send("echo queue full >&2; exit 75"); err == nil || errors.Is(err, mail.ErrRefused) || !strings.Contains(err.Error(), "queue full") {
		t.Errorf("a passing failure gave %v", err)
	}
}
