package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"strings"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/check"
	"commprof/internal/config"
	"commprof/internal/words"
	"commprof/report/mail"
	"commprof/store"
)

func (v *visit) mail(ctx context.Context) check.Results {
	if !canRead(v.settings.Database.Server) {
		return check.Mail.Skip("It is sent from the server's host.")
	}
	return withoutNeedlessOK(slices.Concat(MailSystem(ctx, v.settings.Mail), v.unsentMail(ctx)))
}

// MailSystem asks whether mail would be taken, and sends none. Setup asks too, as an upgrade can raise what is demanded of a relay.
func MailSystem(ctx context.Context, settings config.Mail) check.Results {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	const link = check.Mail
	const orPlainText = ` or, on a network that you trust, set mail.smtp_tls = "none". Then restart the server.`
	mailer := mail.New(settings)
	way, err := mailer.Check(ctx)
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case untrusted:
		return link.Fail("%s has a certificate that cannot be trusted: %v.", way, err).
			Do("Name its authority in mail.smtp_ca_file" + orPlainText)
	case errors.Is(err, mail.ErrNoTLS):
		return link.Fail("%s gets no mail, as %v.", way, err).Do("Turn that on there" + orPlainText)
	case errors.Is(err, mail.ErrNoRelay):
		return link.Fail("%s would refuse a --mail-user, as %v.", way, err).
			Do("Let this host relay there, or list only the domains that it takes in mail.allowed_domains and restart the server.")
	case err != nil:
		return link.Fail("%s does not take mail: %v.", way, err).
			Do("Start or install it, and let it take mail from this host and from mail.from. Or name another with " +
				"`commprof setup --smtp HOST:PORT`, and restart the server. TLS and logins are under [mail].")
	default:
		return link.Pass("It goes through %s, by default to %s.", way, strings.Join(mailer.Recipients("", "USER"), ""))
	}
}

// unsentMail leaves a database that fails, or is slow, to that check.
func (v *visit) unsentMail(ctx context.Context) (results check.Results) {
	const link = check.Mail
	ctx, cancel := context.WithTimeout(ctx, patience/4)
	defer cancel()
	var held, failed store.UnsentMail
	_ = store.With(v.settings.Database, v.settings.Database.Server, func(db *store.Store) (err error) {
		held, failed, err = db.UnsentMail(ctx, v.settings.Cluster, time.Now().Add(-7*centre.Day))
		return err
	})
	if held.Count > 0 {
		results = link.Warn("The server holds %s. For job %s, the last try gave: %s.",
			words.Counted(held.Count, "mail"), held.Job, held.Problem).
			Do("Mend that. Each is tried again within 10 minutes, or within an hour after its first day.")
	}
	if failed.Count > 0 {
		results = append(results, link.Warn("In the last 7 days the server gave up on %s. For job %s, the last try gave: %s.",
			words.Counted(failed.Count, "mail"), failed.Job, failed.Problem).
			Do("See that mail.domain is right. `commprof report` still has the reports.")...)
	}
	return results
}
