package mail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/textproto"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

// From sysexits.h. Every other status is a passing fault or the site's. So is EX_NOHOST, by which msmtp means its SMTP server.
const (
	exitDataError   = 65
	exitNoUser      = 67
	exitUnavailable = 69
)

// errPerhapsTooLarge marks EX_UNAVAILABLE, which Postfix gives both for a message that is too large and for its own faults.
var errPerhapsTooLarge = errors.New("unavailable, or the mail is too large")

// quotedReply is how a sendmail that has no queue, such as msmtp, passes on what its server said.
var quotedReply = regexp.MustCompile(`(?m)server message: ([45]\d\d)[ -](.*)$`)

// bySendmail runs the program for each recipient, as one exit status cannot say whom it is about.
func (m *Mailer) bySendmail(ctx context.Context, content []byte, recipients []string) answers {
	said, content := answers{}, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	for _, recipient := range recipients {
		fate, err := m.sendmail(ctx, content, recipient)
		said.note(fate, err, recipient)
	}
	return said
}

// sendmail takes no warning for a failure: the next try would repeat a mail that was sent.
func (m *Mailer) sendmail(ctx context.Context, content []byte, recipient string) (Fate, error) {
	command := exec.CommandContext(ctx, m.settings.Sendmail, "-oi", "-f", m.sender(), "--", recipient)
	command.Stdin = bytes.NewReader(content)
	command.WaitDelay = time.Second // a delivery in the background may keep the output open
	output, err := command.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return Sent, nil
	}
	err = fmt.Errorf("%s: %w: %s", m.settings.Sendmail, err, bytes.TrimSpace(output))
	var quoted reply
	if match := quotedReply.FindSubmatch(output); match != nil {
		code, _ := strconv.Atoi(string(match[1]))
		quoted = replyIn(&textproto.Error{Code: code, Msg: string(match[2])})
	}
	switch status := command.ProcessState.ExitCode(); {
	case command.ProcessState != nil && ctx.Err() != nil:
		return Unconfirmed, err
	case status == exitNoUser:
		return BadAddress, err
	case quoted.code != 0 && bytes.Contains(output, []byte("recipient address")):
		return quoted.ofRecipient(), err
	case quoted.code != 0 && bytes.Contains(output, []byte("not accept the mail")):
		return quoted.ofMessage(), err
	case quoted.code == 0 && status == exitDataError:
		return Refused, err
	case quoted.code == 0 && status == exitUnavailable:
		return Held, fmt.Errorf("%w: %w", errPerhapsTooLarge, err)
	default:
		return Held, err
	}
}
