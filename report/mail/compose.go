// Package mail turns a document into a message, and sends it.
package mail

import (
	"bytes"
	"errors"
	"fmt"
	netmail "net/mail"
	"os"
	"strings"
	"sync"

	gomail "github.com/wneessen/go-mail"

	"commprof/analysis/centre"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/report/pdf"
	"commprof/report/text"
	"commprof/report/view/job"
)

// Mailer writes and sends reports as one site.
type Mailer struct {
	settings config.Mail
	domain   string
	hostName func() string
}

// New returns a mailer for the settings.
func New(settings config.Mail) *Mailer {
	domain := settings.Domain
	if domain == "" {
		domain, _ = os.Hostname()
	}
	return &Mailer{settings, domain, sync.OnceValue(fullHostName)}
}

func (m *Mailer) qualify(address string) string {
	if strings.Contains(address, "@") {
		return address
	}
	return address + "@" + m.domain
}

// sender is the envelope's. The configuration has checked it.
func (m *Mailer) sender() string {
	from := m.qualify(m.settings.From)
	if parsed, err := netmail.ParseAddress(from); err == nil {
		return parsed.Address
	}
	return from
}

// Occasion is why a mail is sent.
type Occasion struct {
	JobID   uint32 // and Start, of the run that the mail is noted under. They make its Message-ID.
	Start   int64
	Array   *centre.Array   // for a digest, whose attachments are one task's
	Earlier *centre.Earlier // like jobs that were clearly faster or slower
	Unasked bool
	Notice  bool // it has no figures because nodes have not reported, and the report may still follow
}

// Letter is a mail without its addresses.
type Letter struct {
	subject, id, attachment string
	text, body, pdf, page   []byte
	bare                    *Letter // the same without attachments, if it has any
}

// Write makes the mail of a job, or of an array. Its Message-ID is always the same, so a repeat can be recognised.
func Write(report *summary.Report, occasion Occasion) (*Letter, error) {
	attached := job.ForMail(report)
	d := new(*attached)
	if occasion.Array != nil {
		d = job.ForArray(occasion.Array, report)
	}
	if occasion.Earlier != nil {
		job.MentionEarlier(d, occasion.Earlier)
	}
	if occasion.Unasked {
		job.ExplainUnasked(d)
	}
	if occasion.Notice {
		job.PromiseReport(d, report, occasion.Array)
	}
	id := occasion.id(report.Job.Cluster)
	letter := &Letter{subject: d.Verdict, id: id, attachment: fmt.Sprint("commprof-", report.Job.ID), text: text.Brief(d)}
	var failures [4]error
	letter.body, failures[0] = html.MailBody(d)
	letter.pdf, failures[1] = pdf.Render(attached)
	letter.page, failures[2] = html.Page(attached)
	job.ExplainUnattached(d, report)
	letter.bare, failures[3] = bareLetter(d, id)
	return letter, errors.Join(failures[:]...)
}

// WriteFailure makes the mail of a job whose report cannot be made.
func WriteFailure(failed profile.Job, occasion Occasion) (*Letter, error) {
	return bareLetter(job.ForFailure(failed), occasion.id(failed.Cluster))
}

func bareLetter(d *document.Document, id string) (*Letter, error) {
	body, err := html.MailBody(d)
	return &Letter{subject: d.Verdict, id: id, text: text.Brief(d), body: body}, err
}

func (o Occasion) id(cluster string) string {
	return fmt.Sprintf("commprof.%s.%d.%d", cluster, o.JobID, o.Start) + document.OnlyIf(o.Notice, ".notice")
}

func (m *Mailer) render(letter *Letter, recipients []string) ([]byte, error) {
	var content bytes.Buffer
	message, err := m.Compose(letter, recipients)
	if err == nil {
		_, err = message.WriteTo(&content)
	}
	return content.Bytes(), err
}

// Compose makes a letter ready to send.
func (m *Mailer) Compose(letter *Letter, recipients []string) (*gomail.Msg, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if err := message.From(m.qualify(m.settings.From)); err != nil {
		return nil, err
	}
	if err := message.To(recipients...); err != nil {
		return nil, err
	}
	// A job named "=?utf-8?q?…?=" must not be decoded by the reader's client.
	message.Subject(strings.ReplaceAll(letter.subject, "=?", "= ?"))
	message.SetMessageIDWithValue(letter.id + "@" + m.domain)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(gomail.TypeTextPlain, string(letter.text))
	message.AddAlternativeString(gomail.TypeTextHTML, string(letter.body))
	if letter.attachment == "" {
		return message, nil
	}
	return message, errors.Join(
		message.AttachReader(letter.attachment+".pdf", bytes.NewReader(letter.pdf), gomail.WithFileContentType("application/pdf")),
		message.AttachReader(letter.attachment+".html", bytes.NewReader(letter.page),
			gomail.WithFileContentType("text/html; charset=utf-8")))
}
