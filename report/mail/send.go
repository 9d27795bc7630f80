package mail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"time"

	gomail "github.com/wneessen/go-mail"

	"commprof/internal/trust"
)

const sendTimeout = time.Minute

// ErrRefused marks recipients that the mail system will never accept.
var ErrRefused = errors.New("the recipients were refused")

// ErrUnconfirmed marks a mail that was handed over whole with no answer, and so may have been delivered.
var ErrUnconfirmed = errors.New("the mail was not confirmed")

// Send delivers by SMTP if a server is configured, and by sendmail otherwise.
func (m *Mailer) Send(ctx context.Context, message *gomail.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if m.settings.SMTP == "" {
		return m.sendmail(ctx, message)
	}
	client, err := m.smtpClient()
	if err != nil {
		return err
	}
	err = client.DialAndSendWithContext(ctx, message)
	if message.IsDelivered() {
		return nil // a failed goodbye must not cause a second mail
	}
	failure, _ := errors.AsType[*gomail.SendError](err)
	switch {
	case failure == nil:
	case failure.Reason == gomail.ErrSMTPRcptTo && failure.ErrorCode() >= 500:
		return fmt.Errorf("%w: %w", ErrRefused, err)
	case failure.Reason == gomail.ErrSMTPDataClose && failure.ErrorCode() == 0:
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	return err
}

// Check goes as far as it can without sending: it logs in at the SMTP server, or finds sendmail. It says which.
func (m *Mailer) Check(ctx context.Context) (way string, err error) {
	if m.settings.SMTP == "" {
		_, err := exec.LookPath(m.settings.Sendmail)
		return m.settings.Sendmail, errors.Unwrap(err)
	}
	client, err := m.smtpClient()
	if err == nil {
		if err = client.DialWithContext(ctx); err == nil {
			err = client.Close()
		}
	}
	return m.settings.SMTP, err
}

func (m *Mailer) smtpClient() (*gomail.Client, error) {
	host, port, _ := net.SplitHostPort(m.settings.SMTP) // the configuration has checked it
	number, _ := strconv.Atoi(port)
	trusted, err := trust.Client(m.settings.SMTP, m.settings.CAFile)
	if err != nil {
		return nil, err
	}
	mode := m.settings.TLS
	if mode == "auto" && m.settings.CAFile != "" {
		mode = "starttls" // a site that names an authority counts on it
	}
	choices := []gomail.Option{
		gomail.WithPort(number), gomail.WithTimeout(sendTimeout), gomail.WithTLSConfig(trusted), map[string]gomail.Option{
			"auto":     gomail.WithTLSPolicy(gomail.TLSOpportunistic),
			"starttls": gomail.WithTLSPolicy(gomail.TLSMandatory),
			"tls":      gomail.WithSSL(),
			"none":     gomail.WithTLSPolicy(gomail.NoTLS),
		}[mode],
	}
	if account := m.settings.Account; account.User != "" {
		password, err := account.Password()
		if err != nil {
			return nil, err
		}
		choices = append(choices, gomail.WithSMTPAuth(gomail.SMTPAuthAutoDiscover),
			gomail.WithUsername(account.User), gomail.WithPassword(password))
	}
	return gomail.NewClient(host, choices...)
}

// sendmail goes by the exit status alone. go-mail's own method takes any warning
// for a failure, and the retry would then repeat a mail that was sent.
func (m *Mailer) sendmail(ctx context.Context, message *gomail.Msg) error {
	var content bytes.Buffer
	if _, err := message.WriteTo(&content); err != nil {
		return err
	}
	command := exec.CommandContext(ctx, m.settings.Sendmail, "-oi", "-t", "-f", message.GetFrom()[0].Address)
	command.Stdin = bytes.NewReader(bytes.ReplaceAll(content.Bytes(), []byte("\r\n"), []byte("\n")))
	command.WaitDelay = time.Second // a delivery in the background may keep the output open
	output, err := command.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	err = fmt.Errorf("%s: %w: %s", m.settings.Sendmail, err, bytes.TrimSpace(output))
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	const noSuchUser = 67 // EX_NOUSER
	if command.ProcessState.ExitCode() == noSuchUser {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return err
}
