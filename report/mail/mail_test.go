package mail_test

import (
	"bytes"
	"mime"
	netmail "net/mail"
	"strings"
	"testing"

	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/report/mail"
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

func letterOf(t *testing.T, name string) *mail.Letter {
	report := reportOf(name)
	letter, err := mail.Write(report, mail.Occasion{JobID: report.Job.ID, Start: report.Job.Start.Unix()})
	if err != nil {
		t.Fatal(err)
	}
	return letter
}

func reportOf(name string) *summary.Report {
	return summary.Of(&profile.Profile{Job: profile.Job{ID: 12, Cluster: "c", Name: name}})
}

func TestSubjectSurvivesAnyName(t *testing.T) {
	mailer := mail.New(config.Mail{From: "commprof", Domain: "site.test"})
	long := strings.Repeat("é", 60)
	for name, want := range map[string]string{"a\r\nBcc: b": "a Bcc: b", "😀": "😀", long: long, "=?utf-8?q?a=0Ab?=": "= ?utf-8?q?a=0Ab?="} {
		message, err := mailer.Compose(letterOf(t, name), []string{"a@site.test"})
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
		if got, err := new(mime.WordDecoder).DecodeHeader(parsed.Header.Get("Subject")); err != nil ||
			got != "Job 12 ("+want+") has no MPI profile" {
			t.Errorf("%q gave %q, %v", name, got, err)
		}
	}
}
