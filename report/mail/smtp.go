package mail

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"commprof/internal/trust"
)

// ErrNoTLS marks a server that would have the mail cross the network unencrypted.
var ErrNoTLS = errors.New("it does not offer STARTTLS")

// bySMTP holds the mail for any failure up to MAIL FROM, as none of those is about this mail.
func (m *Mailer) bySMTP(ctx context.Context, content []byte, recipients []string) answers {
	said := answers{}
	client, hangUp, err := m.connect(ctx)
	if err != nil {
		return said.note(Held, err, recipients...)
	}
	defer hangUp()
	_, size := client.Extension("SIZE")
	if limit, _ := strconv.Atoi(size); limit > 0 && len(content) > limit {
		return said.note(Refused, fmt.Errorf("it has %d bytes, and the server takes %d", len(content), limit), recipients...)
	}
	for len(recipients) > 0 {
		if err := m.begin(client); err != nil {
			return said.note(Held, err, recipients...)
		}
		var taken, next []string
		for _, recipient := range recipients {
			switch err := client.Rcpt("<" + recipient + ">"); {
			case err == nil:
				taken = append(taken, recipient)
			case replyIn(err).tooManyRecipients() && len(taken) > 0:
				next = append(next, recipient)
			default:
				said.note(replyIn(err).ofRecipient(), fmt.Errorf("RCPT TO: %w", err), recipient)
			}
		}
		if len(taken) > 0 {
			fate, err := transmit(client, content)
			said.note(fate, err, taken...)
		}
		if recipients = next; len(next) > 0 {
			_ = client.Reset() // the next command meets any failure again
		}
	}
	return said
}

func (m *Mailer) begin(client *smtp.Client) error {
	if err := client.Mail("<" + m.sender() + ">"); err != nil {
		return fmt.Errorf("MAIL FROM %s: %w", m.sender(), err)
	}
	return nil
}

func transmit(client *smtp.Client, content []byte) (Fate, error) {
	data, err := client.Data()
	if err == nil {
		_, err = data.Write(content)
	}
	if err != nil {
		return replyIn(err).ofMessage(), fmt.Errorf("DATA: %w", err)
	}
	switch err := data.Close(); {
	case err == nil:
		return Sent, nil
	case replyIn(err).code == 0:
		return Unconfirmed, fmt.Errorf("no answer to the end of DATA: %w", err)
	default:
		return replyIn(err).ofMessage(), fmt.Errorf("the end of DATA: %w", err)
	}
}

// connect goes through the greeting, EHLO or HELO, STARTTLS and AUTH. No failure to say goodbye matters.
func (m *Mailer) connect(ctx context.Context) (client *smtp.Client, hangUp func(), err error) {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", m.settings.SMTP)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = connection.Close() })
	if client, err = m.greet(ctx, connection); err != nil {
		cancel()
		return nil, nil, err
	}
	return client, func() {
		_ = client.UpdateDeadline(2 * time.Second)
		_ = client.Quit()
		cancel()
	}, nil
}

func (m *Mailer) greet(ctx context.Context, connection net.Conn) (*smtp.Client, error) {
	trusted, err := trust.Client(m.settings.SMTP, m.settings.CAFile)
	if err != nil {
		return nil, err
	}
	here, there := hostOf(connection.LocalAddr()), hostOf(connection.RemoteAddr())
	policy := gomail.TLSMandatory
	switch mode := m.settings.TLS; {
	case mode == "none":
		policy = gomail.NoTLS
	case mode == "tls":
		connection, policy = tls.Client(connection, trusted), gomail.TLSOpportunistic
	case mode == "auto" && m.settings.CAFile == "" && (there.IsLoopback() || there == here):
		policy = gomail.TLSOpportunistic
	}
	choices := []gomail.Option{
		gomail.WithTimeout(sendTimeout), gomail.WithTLSConfig(trusted), gomail.WithTLSPolicy(policy), gomail.WithHELO(m.heloName(here)),
		gomail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return connection, nil }),
	}
	if account := m.settings.Account; account.User != "" {
		password, err := account.Password()
		if err != nil {
			return nil, err
		}
		choices = append(choices, gomail.WithSMTPAuth(gomail.SMTPAuthAutoDiscover),
			gomail.WithUsername(account.User), gomail.WithPassword(password))
	}
	greeter, err := gomail.NewClient(trusted.ServerName, choices...)
	if err != nil {
		return nil, err
	}
	client, err := greeter.DialToSMTPClientWithContext(ctx)
	if err != nil && strings.Contains(err.Error(), "does not support STARTTLS") {
		err = ErrNoTLS
	}
	return client, err
}

func hostOf(address net.Addr) netip.Addr {
	parsed, _ := netip.ParseAddrPort(address.String())
	return parsed.Addr().Unmap().WithZone("")
}

// heloName is the host's full name or else its address, as section 4.1.4 of RFC 5321 asks. Many servers refuse a short name.
func (m *Mailer) heloName(own netip.Addr) string {
	switch name := m.hostName(); {
	case strings.Contains(name, ".") && !strings.HasPrefix(name, "localhost"):
		return name
	case own.Is6():
		return "[IPv6:" + own.String() + "]"
	default:
		return "[" + own.String() + "]"
	}
}

func fullHostName() string {
	name, _ := os.Hostname()
	if !strings.Contains(name, ".") {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		name, _ = net.DefaultResolver.LookupCNAME(ctx, name)
	}
	return strings.TrimSuffix(name, ".")
}
