package mail

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// ErrNoRelay marks a server that takes mail for the site's own domain, and refuses it for another that users may name.
var ErrNoRelay = errors.New("it takes no mail for other domains")

// Check goes as far as it can without sending: up to RCPT at the SMTP server, or to finding sendmail. It says which.
func (m *Mailer) Check(ctx context.Context) (way string, err error) {
	if m.settings.SMTP == "" {
		_, err := exec.LookPath(m.settings.Sendmail)
		return m.settings.Sendmail, errors.Unwrap(err)
	}
	client, hangUp, err := m.connect(ctx)
	if err != nil {
		return m.settings.SMTP, err
	}
	defer hangUp()
	others := m.settings.AllowedDomains
	if len(others) == 0 {
		others = []string{"elsewhere.invalid"} // can never exist
	}
	for i, domain := range append([]string{m.domain}, others...) {
		if err := m.begin(client); err != nil {
			return m.settings.SMTP, err
		}
		// Not postmaster, whom servers exempt from their rules. That root has no mailbox is no fault.
		address := "root@" + strings.TrimLeft(domain, "*.")
		if err := client.Rcpt("<" + address + ">"); err != nil && replyIn(err).blamesSite() {
			if err = fmt.Errorf("RCPT TO %s: %w", address, err); i > 0 {
				err = fmt.Errorf("%w: %w", ErrNoRelay, err)
			}
			return m.settings.SMTP, err
		}
		_ = client.Reset() // the next command meets any failure again
	}
	return m.settings.SMTP, nil
}
