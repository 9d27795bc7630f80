package slurm

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// endStates are those in which a row is closed. With them, sacct's window selects by the row's end.
const endStates = "BOOT_FAIL,CANCELLED,COMPLETED,DEADLINE,FAILED,NODE_FAIL,OUT_OF_MEMORY,PREEMPTED,REQUEUED,RESIZING,TIMEOUT"

// CoreSeconds sums the allocations of every run that ended in a period. It does not use sreport, which lags, and
// spreads a job over the days that it ran: profiled jobs, which count when they end, could then be more than all.
func (c Client) CoreSeconds(ctx context.Context, from, before time.Time) (float64, error) {
	// sacct reads local times, so the window is wider than any daylight saving can shift it, and the ends are checked here.
	local := func(at time.Time) string { return at.Local().Format("2006-01-02T15:04:05") }
	output, err := c.sacct(ctx, "CPUTimeRAW,Start,End", "--allocations", "--parsable2", "--state="+endStates,
		"--starttime="+local(from.Add(-time.Hour)), "--endtime="+local(before.Add(time.Hour)))
	if err != nil {
		return 0, err
	}
	return sumCoreSeconds(output, from, before)
}

func sumCoreSeconds(output string, from, before time.Time) (sum float64, err error) {
	for line := range strings.FieldsSeq(output) {
		fields := strings.Split(line, "|")
		seconds, err := strconv.ParseUint(fields[0], 10, 64)
		if err != nil || len(fields) != 3 {
			return 0, fmt.Errorf("sacct printed %q as a job's core time, start and end", line)
		}
		if start, end := parseTime(fields[1]), parseTime(fields[2]); start.Unix() > 0 && !end.Before(from) && end.Before(before) {
			sum += float64(seconds)
		}
	}
	return sum, nil
}
