package mail

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

const sendTimeout = time.Minute

// Fate is what became of a mail for one recipient. It is stored.
type Fate string

// The fates.
const (
	Sent        Fate = "sent"
	Held        Fate = "held"        // by a passing fault, or one that the site must mend
	Unconfirmed Fate = "unconfirmed" // it was handed over whole and no answer came, so it is sent once more
	BadAddress  Fate = "bad_address"
	Refused     Fate = "refused" // for its size or its content
)

// Progress has the fates so far by address, so that another try repeats the mail to no one.
type Progress map[string]Fate

// Has reports whether any recipient has one of the fates.
func (p Progress) Has(fates ...Fate) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p)), func(fate Fate) bool { return slices.Contains(fates, fate) })
}

// Addresses say whom a mail is for.
type Addresses struct {
	Requested, Owner string // as Recipients takes them
	Overdue          bool   // the mail has waited so long that its owner should have it, if no one else can
}

// answer is the mail system's word on one recipient.
type answer struct {
	fate Fate
	why  error
}

type answers map[string]answer

func (a answers) note(fate Fate, why error, recipients ...string) answers {
	for _, recipient := range recipients {
		a[recipient] = answer{fate, why}
	}
	return a
}

// Deliver tries those who still lack the mail, and the owner if it can reach none of them. The error says why someone lacks it.
func (m *Mailer) Deliver(ctx context.Context, letter *Letter, to Addresses, before Progress) (Progress, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	now, failures := Progress{}, map[string]error{}
	maps.Copy(now, before)
	maps.DeleteFunc(now, func(_ string, fate Fate) bool { return fate == Held })
	try := func(recipients []string) {
		recipients = slices.DeleteFunc(recipients, func(address string) bool {
			return failures[address] != nil || now[address] != "" && now[address] != Unconfirmed
		})
		for address, said := range m.offer(ctx, letter, recipients) {
			switch {
			case now[address] != Unconfirmed || said.fate == Sent:
				now[address] = said.fate
			case said.fate != Held: // it has had its second try
				now[address] = Sent
			}
			if said.why != nil {
				failures[address] = fmt.Errorf("%s: %w", address, said.why)
			}
		}
	}
	try(m.Recipients(to.Requested, to.Owner))
	try(slices.Collect(maps.Keys(now))) // the owner, if an earlier try fell back on them
	if !now.Has(Sent, Unconfirmed, Refused) && (to.Overdue || !now.Has(Held)) {
		try(m.Recipients("", to.Owner))
	}
	if len(now) == 0 {
		return now, fmt.Errorf("no address can be made of the user name %q", to.Owner)
	}
	return now, errors.Join(slices.Collect(maps.Values(failures))...)
}

// offer follows a refused message with one that has no attachments, which few size limits and filters refuse.
func (m *Mailer) offer(ctx context.Context, letter *Letter, recipients []string) answers {
	said := m.handOver(ctx, letter, recipients)
	refused := slices.DeleteFunc(slices.Clone(recipients), func(address string) bool {
		return said[address].fate != Refused && !errors.Is(said[address].why, errPerhapsTooLarge)
	})
	if letter.bare != nil {
		maps.Copy(said, m.handOver(ctx, letter.bare, refused))
	}
	return said
}

// handOver goes by SMTP if a server is configured, and by sendmail otherwise.
func (m *Mailer) handOver(ctx context.Context, letter *Letter, recipients []string) answers {
	if len(recipients) == 0 {
		return answers{}
	}
	content, err := m.render(letter, recipients)
	switch {
	case err != nil:
		return answers{}.note(Held, err, recipients...)
	case m.settings.SMTP == "":
		return m.bySendmail(ctx, content, recipients)
	default:
		return m.bySMTP(ctx, content, recipients)
	}
}
