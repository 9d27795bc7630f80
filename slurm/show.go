package slurm

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"commprof/profile"
)

var errUnsteady = errors.New("scontrol's answer changed between two calls")

// record is Slurm's own lines about a job or a step. Each begins with a key that no user can have written.
type record []string

// show asks twice, because names, comments and paths are printed raw, and can imitate any line. Only the line breaks that
// --oneliner turns into spaces are Slurm's. It returns the records up to any that changed meanwhile, and none if they lack a key.
func (c Client) show(ctx context.Context, key string, what ...string) ([]record, error) {
	lined, err := c.askController(ctx, "scontrol", append([]string{"show"}, what...)...)
	if err != nil || !strings.Contains(lined, key) {
		return nil, err
	}
	flat, err := c.askController(ctx, "scontrol", append([]string{"--oneliner", "show"}, what...)...)
	if err != nil {
		return nil, err
	}
	return parseRecords(lined, flat)
}

func parseRecords(lined, flat string) (records []record, _ error) {
	const lineBreak = "\n   "
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' } // clocks run on
	var lines record
	for start, at := 0, 0; at < len(lined); {
		switch rest := lined[at:]; {
		case flat != "" && (rest[0] == flat[0] || isDigit(rest[0]) && isDigit(flat[0])):
			at, flat = at+1, flat[1:]
		case strings.HasPrefix(rest, lineBreak) && strings.HasPrefix(flat, " "):
			lines = append(lines, lined[start:at])
			at, flat = at+len(lineBreak), flat[1:]
			start = at
		case rest[0] == '\n' && at > start && lined[at-1] == '\n': // the empty line after a record
			records, lines = append(records, append(lines, lined[start:at-1])), nil
			at++
			start = at
		default:
			return records, errUnsteady
		}
	}
	return records, nil
}

// line returns the rest of the line that begins with a key, or nothing.
func (r record) line(key string) string {
	if at := slices.IndexFunc(r, func(line string) bool { return strings.HasPrefix(line, key) }); at >= 0 {
		return r[at][len(key):]
	}
	return ""
}

const mailUserKey = "MailUser="

// MailUser returns the job's --mail-user, unchecked. The controller has any later change to it, but shows it only
// with a mail type, and only until shortly after the job. Otherwise it is as it was submitted.
func (c Client) MailUser(ctx context.Context, job profile.Job) (string, error) {
	records, err := c.show(ctx, mailUserKey, "job", strconv.FormatUint(uint64(job.ID), 10))
	if len(records) == 0 {
		return job.Submission.MailUser, err
	}
	return mailUserOf(records[0], job), nil // the others are the rest of an array, or other components
}

// mailUserOf checks the owner, as the id may have been reused.
func mailUserOf(shown record, job profile.Job) string {
	owner, _, _ := strings.Cut(shown.line("UserId="), " GroupId=")
	line := shown.line(mailUserKey)
	if end := strings.LastIndex(line, " MailType="); end >= 0 && strings.HasSuffix(owner, "("+strconv.FormatUint(uint64(job.UID), 10)+")") {
		return line[:end]
	}
	return job.Submission.MailUser
}
