package overview

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"commprof/analysis/centre"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/text"
	"commprof/report/view/advice"
	"commprof/report/view/job"
)

const listWidth = 100

// Jobs gives each job one line, with times in the zone of now.
func Jobs(jobs []centre.ListedJob, filter centre.JobFilter, now time.Time) string {
	others := filter.All || filter.Account != ""
	if len(jobs) == 0 && (others || filter.UID != nil || filter.Since.Unix() > 0) {
		return "No profiled job matches.\n"
	} else if len(jobs) == 0 {
		return "You have no profiled jobs. Submit one with: sbatch --profile-comm job.sh\n"
	}
	page := text.NewPage(listWidth)
	table := document.Table{Columns: slices.Concat(
		document.Headings(5, "Job", "User", "Name", "State", "Started", "Time", "Ranks", "Lost"), document.Headings(1, "Verdict"))}
	for _, listed := range jobs {
		id := listed.JobID + document.OnlyIf(listed.Runs > 1, fmt.Sprint(" run ", listed.Run)) + document.OnlyIf(listed.Dropped, "*")
		ranks := *cmp.Or(listed.Ranks, new(uint64))
		ran := cmp.Or(listed.End, &now).Sub(listed.Start) - time.Duration(listed.Suspended*float64(time.Second))
		table.Add(document.Each([]string{
			id, page.Cut(document.Name(listed.User), 10), page.Cut(document.Name(listed.Name), 14), page.Cut(job.State(listed.State), 13),
			listedStart(listed.Start, now), clock(ran),
			document.OnlyIf(ranks > 0, words.Grouped(ranks)),
			document.OnlyIf(orZero(listed.LostShare) != 0, percent(listed.LostShare).Estimated().Text), listedVerdict(listed),
		}, func(cell string) document.Value { return document.NameValue(cmp.Or(cell, "-")) })...)
	}
	if !others || filter.UID != nil {
		table.Drop(1)
	}
	page.Table(table, "")
	return string(page.Bytes())
}

// JobNotes says what a list leaves out.
func JobNotes(listing *centre.Listing, filter centre.JobFilter) (notes []string) {
	if slices.ContainsFunc(listing.Jobs, func(job centre.ListedJob) bool { return job.Dropped }) {
		notes = append(notes, "* Its profile is no longer kept, so it has no report.")
	}
	if listing.More && filter.Limit < centre.MostListed {
		notes = append(notes, "There are older jobs; show more with --limit N.")
	} else if listing.More {
		notes = append(notes, "There are older jobs, but a list can hold no more.")
	}
	if notes = append(notes, listing.Notes...); len(notes) > 0 && len(listing.Jobs) > 0 {
		notes = slices.Insert(notes, 0, "")
	}
	return notes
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

func listedVerdict(job centre.ListedJob) string {
	title := advice.Title(job.Verdict)
	switch {
	case title != "":
		return title
	case job.Ranks != nil && *job.Ranks == 0 && job.Verdict == string(summary.Unknown):
		return "no MPI was measured"
	default:
		healths := map[summary.Health]string{summary.Unexplained: "no cause in MPI", summary.Unknown: "not judged"}
		return cmp.Or(healths[summary.Health(job.Verdict)], job.Verdict)
	}
}
