// Package mail turns a document into a message, and sends it.
package mail

import (
	"bytes"
	"fmt"
	netmail "net/mail"
	"os"
	"regexp"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"commprof/internal/analysis/summary"
	"commprof/internal/config"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/report/pdf"
	"commprof/report/text"
)

const maxRecipients = 10

// safeAddress is narrower than the standard: it leaves nothing that a header or sendmail could take for more.
var safeAddress = regexp.MustCompile(`^\w[\w.+'=-]{0,63}@[A-Za-z0-9][A-Za-z0-9.-]{0,252}$`)

// Mailer writes and sends reports as one site.
type Mailer struct {
	settings config.Mail
	domain   string
}

// New returns a mailer for the settings.
func New(settings config.Mail) *Mailer {
	domain := settings.Domain
	if domain == "" {
		domain, _ = os.Hostname()
	}
	return &Mailer{settings, domain}
}

func (m *Mailer) qualify(address string) string {
	if strings.Contains(address, "@") {
		return address
	}
	return address + "@" + m.domain
}

// Recipients reads a --mail-user value. If none of it is usable, the job's owner gets the mail.
func (m *Mailer) Recipients(requested, owner string) []string {
	for _, list := range []string{requested, owner} {
		var usable []string
		for item := range strings.SplitSeq(list, ",") {
			address := m.qualify(strings.TrimSpace(item))
			if _, err := netmail.ParseAddress(address); err == nil && safeAddress.MatchString(address) && !slices.Contains(usable, address) {
				usable = append(usable, address)
			}
		}
		if len(usable) > 0 {
			return usable[:min(len(usable), maxRecipients)]
		}
	}
	return nil
}

// Compose makes the mail of a job. Its Message-ID is always the same, so a repeat can be recognised.
func (m *Mailer) Compose(report *summary.Report, recipients []string) (*gomail.Msg, error) {
	d := document.Build(report)
	body, err := html.MailBody(d)
	if err != nil {
		return nil, err
	}
	attachment, err := pdf.Render(d)
	if err != nil {
		return nil, err
	}

	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if err := message.From(m.qualify(m.settings.From)); err != nil {
		return nil, err
	}
	if err := message.To(recipients...); err != nil {
		return nil, err
	}
	// A job named "=?utf-8?q?…?=" must not be decoded by the reader's client.
	message.Subject(strings.ReplaceAll(d.Subject, "=?", "= ?"))
	message.SetMessageIDWithValue(fmt.Sprintf("commprof.%s.%d.%d@%s", report.Job.Cluster, report.Job.ID, report.Job.Start.Unix(), m.domain))
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(gomail.TypeTextPlain, string(text.Render(d)))
	message.AddAlternativeString(gomail.TypeTextHTML, string(body))
	name := fmt.Sprintf("commprof-%d.pdf", report.Job.ID)
	return message, message.AttachReader(name, bytes.NewReader(attachment), gomail.WithFileContentType("application/pdf"))
}
