package slurm

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/profile"
)

// submissionNote is what spank/front/note.c leaves at the end of a job's SubmitLine, after all that a user wrote.
var submissionNote = regexp.MustCompile(` # commprof:(mail|quiet)(?: ([^#\n]*))?$`)

func submissionOf(submitLine string) profile.Submission {
	match := submissionNote.FindStringSubmatch(submitLine)
	if match == nil {
		return profile.Submission{}
	}
	return profile.Submission{AwaitsMail: match[1] == "mail", MailUser: match[2]}
}

// Ended is one record of accounting. Start is zero if it never began.
type Ended struct {
	ID    uint32
	Start time.Time
}

// AwaitingMail lists the runs that ended in a period, and whose owners asked for a profile and its mail.
func (c Client) AwaitingMail(ctx context.Context, from, before time.Time) ([]Ended, error) {
	// Times from now mean the same in any time zone. The window allows for sacct being slow to start.
	const slack = 10 * time.Second
	ago := func(at time.Time) string { return fmt.Sprintf("now-%.0fseconds", max(0, time.Since(at).Seconds())) }
	delimiter := "|" + rand.Text() + "|"
	output, err := c.sacct(ctx, "JobIDRaw,Start,End,SubmitLine", "--allocations", "--parsable", "--delimiter="+delimiter,
		"--state="+endStates, "--starttime="+ago(from.Add(-slack)), "--endtime="+ago(before.Add(time.Second)))
	if err != nil {
		return nil, err
	}
	return parseAwaiting(strings.Split(output, delimiter), from, before)
}

func parseAwaiting(fields []string, from, before time.Time) (runs []Ended, _ error) {
	for row := range slices.Chunk(fields[:len(fields)-1], 4) {
		id, err := strconv.ParseUint(strings.TrimSpace(row[0]), 10, 32)
		if err != nil || len(row) != 4 {
			return nil, fmt.Errorf("sacct printed %q as a job id", row[0])
		}
		if end := parseTime(row[2]); submissionOf(row[3]).AwaitsMail && !end.Before(from) && end.Before(before) {
			runs = append(runs, Ended{uint32(id), parseTime(row[1])})
		}
	}
	return runs, nil
}
