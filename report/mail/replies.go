package mail

import (
	"errors"
	"net/textproto"
	"regexp"
	"strings"
)

var (
	// enhancedCode is RFC 3463's, less its first digit: a subject and a detail.
	enhancedCode = regexp.MustCompile(`^#?[45]\.(\d+\.\d+)\b`)
	// Many servers refuse a client, a HELO or a sender only at RCPT, and not all give a code that says so.
	aboutSite = regexp.MustCompile(`(?i)\b(relay(ing)? (access|denied|not|is not)|(not|unable|denied)\b.* relay|rcpthosts|` +
		`helo|ehlo|sender|client host|authenticat|starttls)`)
	quotedAddress = regexp.MustCompile(`\S+@\S+`)
)

// reply is an SMTP server's refusal. Its code is 0 if the failure was something else.
type reply struct {
	code           int
	enhanced, text string
}

func replyIn(err error) reply {
	refusal, is := errors.AsType[*textproto.Error](err)
	if !is {
		return reply{}
	}
	r := reply{code: refusal.Code, text: quotedAddress.ReplaceAllString(refusal.Msg, "")}
	if match := enhancedCode.FindStringSubmatch(refusal.Msg); match != nil {
		r.enhanced = match[1]
	}
	return r
}

// blamesSite reports whether a reply to RCPT would be the same for a good address.
func (r reply) blamesSite() bool {
	switch subject, _, _ := strings.Cut(r.enhanced, "."); {
	case r.enhanced == "1.1" || subject == "2": // no such mailbox, or its state
		return false
	case r.code == 0 || r.code == 421 || r.enhanced == "1.7" || r.enhanced == "1.8" || aboutSite.MatchString(r.text):
		return true
	case r.code < 500 || subject == "1":
		return false
	case subject != "" && subject != "0":
		return true
	default:
		return r.code < 550 || r.code > 553 && r.code != 556
	}
}

// tooManyRecipients takes 552 for 452, as section 4.5.3.1.10 of RFC 5321 asks.
func (r reply) tooManyRecipients() bool {
	return r.code == 452 || r.code == 552 && !strings.HasPrefix(r.enhanced, "2.") || r.enhanced == "5.3"
}

// ofRecipient judges a refusal of RCPT.
func (r reply) ofRecipient() Fate {
	if r.code < 500 || r.blamesSite() || r.tooManyRecipients() {
		return Held
	}
	return BadAddress
}

// ofMessage judges a refusal of DATA, or of its end.
func (r reply) ofMessage() Fate {
	const mustLogIn = 530
	if r.code < 500 || r.code == mustLogIn {
		return Held
	}
	return Refused
}
