package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func load(t *testing.T, content string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "site.toml")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestExampleShowsEveryKeyWithItsDefault(t *testing.T) {
	example, err := os.ReadFile("../../etc/commprof.toml")
	if err != nil {
		t.Fatal(err)
	}
	uncommented := regexp.MustCompile(`(?m)^#([\w-]+ = )`).ReplaceAllString(string(example), "$1")
	got, err := load(t, uncommented)
	if err != nil {
		t.Fatal(err)
	}
	want := Defaults()
	want.Path, want.Cluster = got.Path, "cluster"
	if difference := cmp.Diff(want, got, cmpopts.EquateEmpty()); difference != "" {
		t.Error(difference)
	}
	unshown := want.settings()
	table := ""
	for _, line := range regexp.MustCompile(`(?m)^(?:\[([\w.]+)\]|([\w-]+) = )`).FindAllStringSubmatch(uncommented, -1) {
		if line[1] != "" {
			table = line[1] + "."
		} else {
			delete(unshown, table+line[2])
		}
	}
	for key := range unshown {
		t.Errorf("etc/commprof.toml lacks %s", key)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, content := range []string{
		"cluster = 'a'\n[server]\npoll = '3s'", "\ufeffcluster = \"a\"\r\n\r\n[server] # note\r\n\tpoll='3s'\r\n",
		"cluster = 'a'\nserver.poll = '3s'\n", "cluster = 'a'\nserver = { poll = '3s' }\n",
	} {
		if got, err := load(t, content); err != nil || got.Cluster != "a" || got.Server.Poll != 3*time.Second {
			t.Errorf("%q: %+v, %v", content, got, err)
		}
	}
}

func TestErrorsNameFileLineAndKey(t *testing.T) {
	for content, want := range map[string]string{
		"[policy]\nmails_per_day = 0.5":       "site.toml:2: policy.mails_per_day: must be a whole number",
		"\ncolour = 1":                        "site.toml:2: colour: unknown key; valid here: [advice], [",
		"[mail]\n\nsmpt = 'a:25'":             "site.toml:3: mail.smpt: unknown key; valid here: allowed_domains, ",
		"\n[maill]\nsmtp = 'a:25'":            "site.toml:2: maill: unknown key",
		"\nmaill.smtp = 'a:25'":               "site.toml:2: maill.smtp: unknown key",
		"\na.b.c = 1":                         "site.toml:2: a.b.c: unknown key",
		"\n[mail.extra]\nx = 1":               "site.toml:2: mail.extra: unknown key",
		"\n[mail.more.extra]\nx = 1":          "site.toml:2: mail.more.extra: unknown key",
		"\n[[mail]]\nsmtp = 'a:25'":           "site.toml:2: mail: must be a section, written [mail]",
		"\nmail = 'x'":                        "site.toml:2: mail: must be a section",
		"[mail]\ncluster = 'a'":               "site.toml:2: mail.cluster: unknown key; cluster belongs above the first [section]",
		"Cluster = 'a'":                       "site.toml:1: Cluster: unknown key",
		"cluster = 7":                         "site.toml:1: cluster: must be text in quotes",
		"\n[cluster]\nname = 'a'":             "site.toml:2: cluster: must be text in quotes",
		"cluster = a":                         "site.toml:1: cluster: ",
		"cluster = 'a'\ncluster = 'b'":        "site.toml:2: cluster: ",
		"run_dir = 'run'":                     `site.toml:1: run_dir: "run" must be a path that starts with /`,
		"[server]\ndeadline = 120":            `site.toml:2: server.deadline: must be a time in quotes and with its unit`,
		"[server]\npoll = '-1s'":              "site.toml:2: server.poll: must be at least 100ms",
		"[mail]\nsmtp = 'relay'":              `site.toml:2: mail.smtp: "relay" must be HOST:PORT`,
		"[mail]\nsmtp = 'relay:99999'":        "site.toml:2: mail.smtp: ",
		"[mail]\nsmtp_tls = 'yes'":            "must be one of auto, starttls, tls, none",
		"[mail]\nfrom = 'a b'":                "site.toml:2: mail.from: ",
		"[probe]\nexclude = 'a'":              "site.toml:2: probe.exclude: must be a list",
		"[probe]\nexclude = ['/bin/a']":       "site.toml:2: probe.exclude: ",
		"a = 1\n[server]\npoll = 1":           "site.toml:3: server.poll: ", // every error is given at once
		"\xff\xfec\x00l\x00":                  "probably using UTF-16; TOML files must be UTF-8",
		"[database]\nname = 'x`; DROP y; --'": "site.toml:2: database.name: ",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", content, err, want)
		}
	}
}

func TestSizes(t *testing.T) {
	for given, want := range map[string]int64{
		`"500M"`: 500 << 20, `"20GB"`: 20e9, `"20 gb"`: 20e9, `"1.5gib"`: 3 << 29, `"64k"`: 64 << 10,
	} {
		if got, err := load(t, "retention.job_limit = "+given); err != nil || got.Retention.JobLimit != want {
			t.Errorf("%s: %+v, %v", given, got, err)
		}
	}
	for given, want := range map[string]string{
		`500`: "with its unit", `"500"`: "with its unit", `"1,5MB"`: "with its unit", `20MB`: "needs quotes", `"1GiB"`: "at most 128MiB",
	} {
		if _, err := load(t, "probe.trace_limit = "+given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", given, err, want)
		}
	}
	if got, err := load(t, "probe.trace_limit = 0"); err != nil || got.Probe.TraceLimit != 0 {
		t.Errorf("0: %+v, %v", got, err)
	}
}

func TestANamedFileMustExist(t *testing.T) {
	if _, err := Load("/nonexistent/site.toml"); err == nil || !strings.Contains(err.Error(), "/nonexistent/site.toml") {
		t.Error(err)
	}
}

func TestPassword(t *testing.T) {
	account := Account{"someone", filepath.Join(t.TempDir(), "password")}
	if err := os.WriteFile(account.PasswordFile, []byte("s3 cret\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := account.Password(); got != "s3 cret" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	if err := os.Chmod(account.PasswordFile, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := account.Password(); err == nil {
		t.Error("a password that everyone can read was accepted")
	}
}
