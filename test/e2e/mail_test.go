package e2e_test

import (
	"cmp"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// message is a delivered mail, with its bodies by media type and its attachments by extension.
type message struct {
	mail.Header
	subject string
	parts   map[string]string
}

// mails returns the messages whose subject has the job's id as a word. A report replaces the notice that came before it.
func (j job) mails() []message {
	j.t.Helper()
	var found []message
	for _, delivered := range j.rig().Mails() {
		if regexp.MustCompile(`(?i)\b(job|array) ` + regexp.QuoteMeta(j.id) + `( |$)`).MatchString(delivered.Subject) {
			m := message{Header: delivered.Header, subject: delivered.Subject, parts: map[string]string{}}
			if err := m.readParts(m.Get("Content-Type"), "", delivered.Body); err != nil {
				j.t.Fatal(err)
			}
			found = append(slices.DeleteFunc(found, func(earlier message) bool {
				return strings.Contains(earlier.Get("Message-ID"), ".notice@") && !strings.Contains(m.Get("Message-ID"), ".notice@")
			}), m)
		}
	}
	return found
}

func (m message) readParts(contentType, fileName string, body io.Reader) error {
	kind, parameters, err := mime.ParseMediaType(contentType)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(kind, "multipart/") {
		content, err := io.ReadAll(body)
		m.parts[cmp.Or(filepath.Ext(fileName), kind)] = string(content)
		return err
	}
	for reader := multipart.NewReader(body, parameters["boundary"]); ; {
		part, err := reader.NextPart()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		var content io.Reader = part
		if part.Header.Get("Content-Transfer-Encoding") == "base64" {
			content = base64.NewDecoder(base64.StdEncoding, part)
		}
		if err := m.readParts(part.Header.Get("Content-Type"), part.FileName(), content); err != nil {
			return err
		}
	}
}

// mail waits until the server is done with the job, and returns its one message.
func (j job) mail() message {
	j.t.Helper()
	j.waitForMailState("sent")
	mails := j.mails()
	if len(mails) != 1 {
		j.t.Fatalf("job %s has %d mails, want 1", j.id, len(mails))
	}
	return mails[0]
}

func (j job) waitForMailState(state string) {
	j.t.Helper()
	j.eventually("the mail of job "+j.id+" is "+state, func() bool {
		return j.sql("SELECT GROUP_CONCAT(mail_state) FROM commprof_run WHERE job_id = "+j.id) == state
	})
}
