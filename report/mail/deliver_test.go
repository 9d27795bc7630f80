package mail_test

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"commprof/internal/config"
	"commprof/report/mail"
	"commprof/test/rig"
)

// rules are those of testdata/fussy.py.
type rules map[string]string

// fussy is a real SMTP server that refuses what it is told to.
type fussy struct {
	*testing.T
	address, folder string
}

func startFussy(t *testing.T, options ...string) fussy {
	f := fussy{t, "127.0.0.1:" + rig.FreePort(t), t.TempDir()}
	serve(t, f.address, append([]string{"--class", "fussy.Fussy", f.folder}, options...)...)
	return f
}

func (f fussy) settings() config.Mail {
	return config.Mail{From: "commprof", Domain: "site.test", TLS: "auto", SMTP: f.address}
}

// follow also forgets what was taken.
func (f fussy) follow(r rules) {
	text, err := json.Marshal(r)
	rig.Check(f.T, errors.Join(err, os.WriteFile(filepath.Join(f.folder, "rules.json"), text, 0o600),
		os.WriteFile(filepath.Join(f.folder, "taken"), nil, 0o600)))
}

func (f fussy) taken() string {
	text, err := os.ReadFile(filepath.Join(f.folder, "taken"))
	rig.Check(f.T, err)
	return strings.Join(slices.Sorted(strings.FieldsSeq(string(text))), " ")
}

// A mail for a and b meets some rules, and is tried again without them.
func TestEachStageIsBlamedRightly(t *testing.T) {
	const a, unknown, relay = "RCPT a@lab.test", "550 5.1.1 no such user", "554 5.7.1 <a@lab.test>: Relay access denied"
	server, letter := startFussy(t), letterOf(t, "a")
	byProgram := config.Mail{From: "commprof", Domain: "site.test", Sendmail: rig.NewShell(t).Write("sendmail",
		"#!/bin/sh\nexec msmtp --file=/dev/null --domain=a.test --host=127.0.0.1 --port="+strings.Split(server.address, ":")[1]+` "$@"`)}
	for name, c := range map[string]struct {
		rules        rules
		overdue      bool
		first, later string
	}{
		"all is well":       {nil, false, "a b", ""},
		"no EHLO":           {rules{"EHLO": "502 what"}, false, "a b", ""},
		"HELO refused":      {rules{"EHLO": "550 go away", "HELO": "550 go away"}, false, "", "a b"},
		"sender refused":    {rules{"MAIL": "550 5.1.0 no"}, true, "", "a b"},
		"relay refused":     {rules{"RCPT": relay}, false, "", "a b"},
		"without a code":    {rules{"RCPT": "550 relay not permitted"}, false, "", "a b"},
		"HELO, at RCPT":     {rules{"RCPT": "504 5.5.2 <head>: Helo command rejected"}, false, "", "a b"},
		"sender, at RCPT":   {rules{"RCPT": "550 5.1.0 <c@site.test>: Sender address rejected"}, false, "", "a b"},
		"login, at RCPT":    {rules{"RCPT": "530 no"}, false, "", "a b"},
		"relay, for long":   {rules{a: relay, "RCPT b@lab.test": relay}, true, "owner", "a b"},
		"one is unknown":    {rules{a: unknown}, false, "b", ""},
		"named like a word": {rules{a: "550 <sender@lab.test> is unknown"}, false, "b", ""},
		"one is delayed":    {rules{a: "450 4.2.0 greylisted"}, true, "b", "a"},
		"both are unknown":  {rules{a: unknown, "RCPT b@lab.test": "550 who?"}, false, "owner", ""},
		"unknown, delayed":  {rules{a: unknown, "RCPT b@lab.test": "451 later"}, false, "", "b"},
		"all are unknown":   {rules{"RCPT": unknown}, false, "", ""},
		"too many, 452":     {rules{"SECOND": "452 4.5.3 too many"}, false, "a b", ""},
		"too many, 552":     {rules{"SECOND": "552 too many"}, false, "a b", ""},
		"data delayed":      {rules{"DATA": "451 later"}, false, "", "a b"},
		"too large":         {rules{"ATTACHED": "552 5.3.4 too large"}, false, "a(bare) b(bare)", ""},
		"content refused":   {rules{"DATA": "554 5.7.1 spam"}, true, "", ""},
		"no confirmation":   {rules{"DATA": "hang up"}, false, "", "a b"},
		"no goodbye":        {rules{"QUIT": "hang up"}, false, "a b", ""},
	} {
		for way, settings := range map[string]config.Mail{"SMTP": server.settings(), "msmtp": byProgram} {
			if way == "msmtp" && name == "no EHLO" {
				continue // it never falls back on HELO
			}
			mailer, to := mail.New(settings), mail.Addresses{Requested: "a@lab.test,b@lab.test", Owner: "owner", Overdue: c.overdue}
			server.follow(c.rules)
			progress, err := mailer.Deliver(t.Context(), letter, to, nil)
			if got := server.taken(); got != c.first || progress.Has(mail.Held, mail.Unconfirmed) != (c.later != "") {
				t.Errorf("%s, by %s: at first %q had it: %v, %v", name, way, got, progress, err)
			}
			server.follow(nil)
			if _, err := mailer.Deliver(t.Context(), letter, to, progress); server.taken() != c.later || err != nil {
				t.Errorf("%s, by %s: later %q had it: %v", name, way, server.taken(), err)
			}
		}
	}
}

func TestAnUnconfirmedMailGoesOnlyOnceMore(t *testing.T) {
	server, letter, to := startFussy(t), letterOf(t, "a"), mail.Addresses{Requested: "a@lab.test", Owner: "owner"}
	server.follow(rules{"DATA": "hang up", "RCPT a@lab.test": "550 who?"})
	var progress mail.Progress
	for _, want := range []mail.Fate{mail.Unconfirmed, mail.Sent} {
		if progress, _ = mail.New(server.settings()).Deliver(t.Context(), letter, to, progress); progress["owner@site.test"] != want {
			t.Errorf("got %v, want %s", progress, want)
		}
	}
}

func TestAStatedSizeLimitIsKept(t *testing.T) {
	server := startFussy(t, "--size", "8000")
	server.follow(nil)
	if _, err := mail.New(server.settings()).Deliver(t.Context(), letterOf(t, "a"), mail.Addresses{Owner: "a"}, nil); err != nil ||
		server.taken() != "a(bare)" {
		t.Errorf("%q had it: %v", server.taken(), err)
	}
}

func TestACheckFailsWhereMailWouldAndSendsNone(t *testing.T) {
	const outside = "RCPT root@elsewhere.invalid"
	server := startFussy(t)
	for want, all := range map[string][]rules{
		"":              {nil, {"RCPT": "550 5.1.1 unknown"}, {outside: "450 4.1.2 no domain"}, {"RCPT": "451 4.7.1 greylisted"}},
		"HELO":          {{"EHLO": "550 no", "HELO": "550 no"}},
		"MAIL FROM":     {{"MAIL": "553 5.7.1 no"}},
		"root@site":     {{"RCPT": "550 relay not permitted"}, {"RCPT": "504 5.5.2 no"}},
		"other domains": {{outside: "454 4.7.1 Relay access denied"}},
	} {
		for _, r := range all {
			server.follow(r)
			if _, err := mail.New(server.settings()).Check(t.Context()); (err == nil) != (want == "") ||
				err != nil && !strings.Contains(err.Error(), want) || server.taken() != "" {
				t.Errorf("%v: %v, and %q had mail", r, err, server.taken())
			}
		}
	}
}

func TestARefusedLoginHoldsTheMail(t *testing.T) {
	authority, letter := rig.NewAuthority(t), letterOf(t, "a")
	issued, password := authority.Issue("127.0.0.1"), filepath.Join(t.TempDir(), "password")
	rig.Check(t, os.WriteFile(password, []byte("secret"), 0o600))
	for mode, prefix := range map[string]string{"starttls": "--tls", "tls": "--smtps"} {
		server := startFussy(t, prefix+"cert", issued.File, prefix+"key", issued.KeyFile)
		settings := server.settings()
		settings.TLS, settings.CAFile, settings.Account = mode, authority.File, config.Account{User: "u", PasswordFile: password}
		for want, r := range map[mail.Fate]rules{mail.Held: {"AUTH": "535"}, mail.Sent: nil} {
			server.follow(r)
			if progress, err := mail.New(settings).Deliver(t.Context(), letter, mail.Addresses{Owner: "a"}, nil); !progress.Has(want) {
				t.Errorf("%s: %v, %v", mode, progress, err)
			}
		}
	}
}

func TestARefusedGreetingHoldsTheMail(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0") // aiosmtpd always greets
	rig.Check(t, err)
	defer func() { _ = listener.Close() }()
	go func() {
		if connection, err := listener.Accept(); err == nil {
			_, _ = connection.Write([]byte("554 no service\r\n"))
			_ = connection.Close()
		}
	}()
	mailer := mail.New(fussy{address: listener.Addr().String()}.settings())
	if progress, err := mailer.Deliver(t.Context(), letterOf(t, "a"), mail.Addresses{Owner: "a"}, nil); !progress.Has(mail.Held) {
		t.Errorf("%v, %v", progress, err)
	}
}

func TestSendmailIsJudgedByItsStatus(t *testing.T) {
	letter := letterOf(t, "a")
	for script, want := range map[string]mail.Fate{
		"echo a warning >&2": mail.Sent, "exit 67": mail.BadAddress, "exit 65": mail.Refused,
		"exit 75": mail.Held, "exit 68": mail.Held, "exit 69": mail.Held, "exit 77": mail.Held, "exit 78": mail.Held, "exit 1": mail.Held,
		"! grep -q application/pdf || exit 69": mail.Sent,
	} {
		program := rig.NewShell(t).Write("sendmail", "#!/bin/sh\n"+script)
		mailer := mail.New(config.Mail{From: "commprof", Domain: "site.test", Sendmail: program})
		if progress, err := mailer.Deliver(t.Context(), letter, mail.Addresses{Owner: "a"}, nil); progress["a@site.test"] != want {
			t.Errorf("%s: %v, %v", script, progress, err)
		}
	}
}
