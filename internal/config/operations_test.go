package config

import (
	"strings"
	"testing"
)

func TestDomainsThatWouldNeverMatchAreRefused(t *testing.T) {
	for _, domains := range []string{
		`"example.org"`, `["@example.org"]`, `[".example.org"]`, `["*example.org"]`, `["a.org, b.org"]`, `["*"]`, `[""]`,
	} {
		if _, err := Parse("site.toml", "[mail]\nallowed_domains = "+domains); err == nil ||
			!strings.Contains(err.Error(), ":2: mail.allowed_domains") {
			t.Errorf("%s gave %v", domains, err)
		}
	}
}
