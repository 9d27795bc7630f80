package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// frontSeesPolicy reads a file as spank/front/site.c does.
func frontSeesPolicy(content string) bool {
	return slices.ContainsFunc(strings.Split(content, "\n"), func(line string) bool {
		return !strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") && regexp.MustCompile(PolicyPattern).MatchString(line)
	})
}

func TestTheFrontSeesEveryWayToWriteAPolicy(t *testing.T) {
	for _, content := range []string{
		"[policy]\npartitions = ['main']", "\ufeff[policy]\r\n\tpartitions=[\r\n\"ma*\",\r\n]\r\n", "policy.accounts = ['Physics']",
		"[policy]\n'accounts' = [ # who\n'phys*' ]", `"policy"."partitions" = ["*"]`,
		"policy = { exclude_programs = ['a#b'],accounts = ['*'] }",
	} {
		got, err := load(t, content)
		if err != nil || !got.Policy.Covers("main", "physics") || !frontSeesPolicy(content) {
			t.Errorf("%q: the front sees it: %v; %v", content, frontSeesPolicy(content), err)
		}
	}
	example, err := os.ReadFile("../../etc/commprof.toml")
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{
		string(example), "partitions = [ ]\naccounts = []", "  # partitions = ['a']", "off_in_partitions = ['a']",
	} {
		if frontSeesPolicy(content) {
			t.Errorf("%.80q would load Go into every job", content)
		}
	}
}

func TestPolicyCovers(t *testing.T) {
	policy := Policy{Partitions: []string{"gpu-*"}, Accounts: []string{"*"}}
	for job, want := range map[[2]string]bool{{"gpu-long", ""}: true, {"main", "physics"}: true, {"gpu", ""}: false, {"", ""}: false} {
		if policy.Covers(job[0], job[1]) != want {
			t.Errorf("%q: want %v", job, want)
		}
	}
}

func TestPolicyMistakesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"[policy]\npartitions = 'main'":              "site.toml:2: policy.partitions: must be a list",
		"[policy]\naccounts = ['a,b']":               "must be one account's name",
		"[policy]\naccounts = ['[']":                 "must be one account's name",
		"[policy]\nexclude_users = ['@staff']":       "site.toml:2: policy.exclude_users: ",
		"[policy]\nexclude_programs = ['/bin/vasp']": "with no slash",
		"[containers]\nbind = true":                  "containers.bind: must be text",
		"[containers]\nbind = 'yes'":                 "must be one of never, asked, always",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", content, err, want)
		}
	}
}
