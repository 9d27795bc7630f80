package e2e_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// message is a delivered mail, with its parts by media type.
type message struct {
	mail.Header
	subject string
	parts   map[string]string
}

// mails returns the messages whose subject has the job's id as a word.
func (j job) mails() []message {
	j.t.Helper()
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(j.shell.Must(ctl(), "mail")), "*"))
	var found []message
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			j.t.Fatal(err)
		}
		parsed, err := mail.ReadMessage(bytes.NewReader(content))
		if err != nil {
			j.t.Fatal(err)
		}
		m := message{Header: parsed.Header, parts: map[string]string{}}
		if m.subject, err = new(mime.WordDecoder).DecodeHeader(m.Get("Subject")); err != nil {
			j.t.Fatal(err)
		}
		if slices.Contains(strings.Fields(m.subject), j.id) {
			if err := m.readParts(m.Get("Content-Type"), parsed.Body); err != nil {
				j.t.Fatal(err)
			}
			found = append(found, m)
		}
	}
	return found
}

func (m message) readParts(contentType string, body io.Reader) error {
	kind, parameters, err := mime.ParseMediaType(contentType)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(kind, "multipart/") {
		content, err := io.ReadAll(body)
		m.parts[kind] = string(content)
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
		if err := m.readParts(part.Header.Get("Content-Type"), content); err != nil {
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
