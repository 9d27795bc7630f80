package mail

import (
	netmail "net/mail"
	"regexp"
	"slices"
	"strings"
)

const maxRecipients = 10

// safeAddress is narrower than the standard: it leaves nothing that a header or sendmail could take for more.
var safeAddress = regexp.MustCompile(`^\w[\w.+'=-]{0,63}@[A-Za-z0-9][A-Za-z0-9.-]{0,252}$`)

// Recipients reads a --mail-user value. If none of it is usable and allowed, the job's owner gets the mail.
func (m *Mailer) Recipients(requested, owner string) []string {
	for _, list := range []string{requested, owner} {
		var usable []string
		for item := range strings.SplitSeq(list, ",") {
			address := m.qualify(strings.TrimSpace(item))
			if _, err := netmail.ParseAddress(address); err == nil && safeAddress.MatchString(address) &&
				m.allows(address) && !slices.Contains(usable, address) {
				usable = append(usable, address)
			}
		}
		if len(usable) > 0 {
			return usable[:min(len(usable), maxRecipients)]
		}
	}
	return nil
}

func (m *Mailer) allows(address string) bool {
	_, domain, _ := strings.Cut(strings.ToLower(address), "@")
	return len(m.settings.AllowedDomains) == 0 || strings.EqualFold(domain, m.domain) ||
		slices.ContainsFunc(m.settings.AllowedDomains, func(allowed string) bool {
			ending, below := strings.CutPrefix(strings.ToLower(allowed), "*")
			return domain == ending || below && strings.HasSuffix(domain, ending)
		})
}
