package mail_test

import (
	"bytes"
	"errors"
	"mime"
	"net"
	netmail "net/mail"
	"net/textproto"
	"strings"
	"testing"

	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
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

func TestSendmailIsJudgedByItsStatus(t *testing.T) {
	send := func(script string) error {
		mailer := mail.New(config.Mail{
			From: "commprof", Domain: "site.test", Sendmail: rig.NewShell(t).Write("sendmail", "#!/bin/sh\n"+script),
		})
		message, err := mailer.Compose(letterOf(t, "a"), []string{"a@site.test"})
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
	if err := send("echo queue full >&2; exit 75"); err == nil ||
		errors.Is(err, mail.ErrRefused) || !strings.Contains(err.Error(), "queue full") {
		t.Errorf("a passing failure gave %v", err)
	}
}

func TestSMTPAnswersAreToldApart(t *testing.T) {
	for _, c := range []struct {
		toRecipient, toData  string
		refused, unconfirmed bool
	}{
		{"550 no such user", "", true, false}, {"451 later", "", false, false},
		{"250 ok", "451 later", false, false}, {"250 ok", "", false, true},
	} {
		mailer := mail.New(config.Mail{From: "commprof", Domain: "site.test", TLS: "none", SMTP: faultyServer(t, c.toRecipient, c.toData)})
		message, err := mailer.Compose(letterOf(t, "a"), []string{"a@site.test"})
		if err != nil {
			t.Fatal(err)
		}
		if err := mailer.Send(t.Context(), message); err == nil || errors.Is(err, mail.ErrRefused) != c.refused ||
			errors.Is(err, mail.ErrUnconfirmed) != c.unconfirmed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

// faultyServer fails as no real server can be made to. With no answer to the data, it hangs up.
func faultyServer(t *testing.T, toRecipient, toData string) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		defer func() { _ = connection.Close() }()
		talk := textproto.NewConn(connection)
		for answer := "220 ready"; answer != "" && talk.PrintfLine("%s", answer) == nil; {
			switch line, _ := talk.ReadLine(); {
			case strings.HasPrefix(line, "RCPT"):
				answer = toRecipient
			case line == "DATA":
				_ = talk.PrintfLine("354 go on")
				_, _ = talk.ReadDotBytes()
				answer = toData
			default:
				answer = "250 ok"
			}
		}
	}()
	return listener.Addr().String()
}
