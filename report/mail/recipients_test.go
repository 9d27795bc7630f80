package mail_test

import (
	"strings"
	"testing"

	"commprof/internal/config"
	"commprof/report/mail"
)

func TestASiteCanRestrictDomains(t *testing.T) {
	mailer := mail.New(config.Mail{Domain: "site.test", AllowedDomains: []string{"Lab.test", "*.uni.test"}})
	const owner = "owner@site.test"
	for requested, want := range map[string]string{
		"a@LAB.test": "a@LAB.test", "a@physics.uni.test": "a@physics.uni.test",
		"colleague": "colleague@site.test", "a@else.test,b@lab.test": "b@lab.test",
		"a@else.test": owner, "a@uni.test": owner, "a@notuni.test": owner, "a@below.lab.test": owner, "a@lab.test.else.test": owner,
		"a%else.test@lab.test": owner, "else.test!a@lab.test": owner, `"a@else.test"@lab.test`: owner, "a@else.test@lab.test": owner,
	} {
		if got := strings.Join(mailer.Recipients(requested, "owner"), " "); got != want {
			t.Errorf("%q: got %s, want %s", requested, got, want)
		}
	}
}
