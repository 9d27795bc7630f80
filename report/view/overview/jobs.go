package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"commprof/analysis/centre"
	"commprof/analysis/findings"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

const listWidth = 100

// listColumn is cut to its widest, or to what is left of the line.
type listColumn struct {
	heading string
	widest  int
	right   bool
	cell    func(centre.ListedJob) string
}

// Jobs gives each job one line, with times in the zone of now.
func Jobs(jobs []centre.ListedJob, withUsers bool, now time.Time) string {
	columns := []listColumn{
		{"Job", listWidth, false, listedID},
		{"User", 10, false, func(job centre.ListedJob) string { return job.User }},
		{"Name", 14, false, func(job centre.ListedJob) string { return job.Name }},
		{"State", 13, false, func(job centre.ListedJob) string { return strings.ToLower(strings.ReplaceAll(job.State, "_", " ")) }},
		{"Started", listWidth, false, func(job centre.ListedJob) string { return listedStart(job.Start, now) }},
		{"Time", listWidth, true, func(job centre.ListedJob) string { return clock(cmp.Or(job.End, &now).Sub(job.Start)) }},
		{"Ranks", listWidth, true, listedRanks},
		{"Lost", listWidth, true, listedLoss},
		{"Verdict", listWidth, false, listedVerdict},
	}
	if !withUsers {
		columns = slices.Delete(columns, 1, 2)
	}
	terminal := runewidth.Condition{StrictEmojiNeutral: true}
	lines := make([]string, 1+len(jobs))
	for _, column := range columns {
		cells, width := []string{column.heading}, len(column.heading)
		for _, job := range jobs {
			cell := terminal.Truncate(cmp.Or(document.Name(column.cell(job)), "-"), column.widest, "...")
			cells, width = append(cells, cell), max(width, terminal.StringWidth(cell))
		}
		for i, cell := range cells {
			if column.right {
				cell = terminal.FillLeft(cell, width)
			}
			lines[i] += terminal.FillRight(cell, width) + "  "
		}
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(terminal.Truncate(strings.TrimRight(line, " "), listWidth, "...") + "\n")
	}
	return text.String()
}

func listedID(job centre.ListedJob) string {
	id := job.JobID
	if job.Runs > 1 {
		id += fmt.Sprint(" run ", job.Run)
	}
	if job.Dropped {
		id += "*"
	}
	return id
}

func listedStart(start, now time.Time) string {
	if start = start.In(now.Location()); start.Year() != now.Year() {
		return start.Format(time.DateOnly)
	}
	return start.Format("Jan 02 15:04")
}

// clock writes a time as squeue does.
func clock(span time.Duration) string {
	seconds := max(0, int(span.Seconds()))
	switch days, hours := seconds/86400, seconds/3600%24; {
	case days > 0:
		return fmt.Sprintf("%d-%02d:%02d:%02d", days, hours, seconds/60%60, seconds%60)
	case hours > 0:
		return fmt.Sprintf("%d:%02d:%02d", hours, seconds/60%60, seconds%60)
	default:
		return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
}

func listedRanks(job centre.ListedJob) string {
	if job.Ranks == nil || *job.Ranks == 0 {
		return ""
	}
	return words.Grouped(*job.Ranks)
}

func listedLoss(job centre.ListedJob) string {
	if orZero(job.LostShare) == 0 {
		return ""
	}
	return document.Estimated(percent(job.LostShare)).Text
}

func listedVerdict(job centre.ListedJob) string {
	title, isFinding := findings.Titles()[job.Verdict]
	switch {
	case isFinding:
		return title
	case job.Ranks != nil && *job.Ranks == 0:
		return "no MPI was measured"
	default:
		healths := map[summary.Health]string{summary.Unexplained: "no cause found", summary.Unknown: "not judged"}
		return cmp.Or(healths[summary.Health(job.Verdict)], job.Verdict)
	}
}
