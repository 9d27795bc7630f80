package comparison

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"

	"commprof/analysis/compare"
	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/job"
)

// slightShare of the larger job's core time is the least that gets a row.
const slightShare = 0.002

func ledgerSection(c *compare.Comparison, forPage bool) document.Section {
	if c.A.Time == nil || c.B.Time == nil || c.A.Time.CoreSeconds+c.B.Time.CoreSeconds <= 0 {
		return document.Section{}
	}
	times := compare.Pair[ledger.Time]{A: *c.A.Time, B: *c.B.Time}
	section := document.Section{
		Heading: "Core time",
		About:   "Each second of each core that the jobs held, from their start to their end, is in one of these parts.",
	}
	if forPage {
		section.Blocks = append(section.Blocks, ledgerBars(times))
	}
	section.Blocks = append(section.Blocks, ledgerTable(c.Buckets, times))
	section.About += document.OnlyIf(forPage, " The bar beside a part is the size of its change.")
	if times.A.Sampled != times.B.Sampled {
		only := document.OnlyIf(times.A.Sampled, "A") + document.OnlyIf(times.B.Sampled, "B")
		section.Blocks = append(section.Blocks,
			document.Note("Only "+only+" was sampled, so the jobs' time outside MPI is not divided alike, and only its sum is compared."))
	}
	return section
}

// ledgerBars draws both ledgers on one scale.
func ledgerBars(times compare.Pair[ledger.Time]) document.Table {
	table, larger := document.Table{Columns: document.Headings(1, "Job", "Held")}, max(times.A.CoreSeconds, times.B.CoreSeconds)
	for i, t := range []ledger.Time{times.A, times.B} {
		row := table.AddText([]string{"A", "B"}[i], words.CoreTime(t.CoreSeconds/3600))
		for _, part := range job.PartsOf(t) {
			share, key := part.Of(t.Shares)*t.CoreSeconds/larger, document.Key{Role: part.Role, Label: part.Label}
			row.Bar = append(row.Bar, document.Slice{Share: share, Role: part.Role})
			if share >= slightShare && !slices.Contains(table.Key, key) {
				table.Key = append(table.Key, key)
			}
		}
	}
	slices.SortStableFunc(table.Key, func(a, b document.Key) int { return cmp.Compare(a.Role, b.Role) })
	return table
}

func ledgerTable(buckets []compare.Bucket, times compare.Pair[ledger.Time]) document.Table {
	table := document.Table{Columns: document.Headings(1, "Core-seconds", "A", "B", "Change", "Share of A", "Share of B")}
	whole := compare.Both(times, func(t ledger.Time) float64 { return t.CoreSeconds })
	least, largest := slightShare*max(whole.A, whole.B), math.Abs(compare.Growth(whole))
	for _, bucket := range buckets {
		largest = max(largest, math.Abs(bucket.Difference))
	}
	// One number of decimals suits a column that adds up.
	unit := min(1, math.Pow10(int(math.Floor(math.Log10(max(whole.A, whole.B, 0.01))))-2))
	format := func(seconds float64) string {
		if unit == 1 {
			return words.Grouped(uint64(math.Round(seconds)))
		}
		return signed(seconds, unit)[len(signOf(seconds)):]
	}
	add := func(part job.Part, seconds compare.Pair[float64]) {
		change, estimated := compare.Growth(seconds), part.Estimated
		table.Add(document.Value{Text: part.Label},
			document.Value{Text: format(seconds.A)}.EstimatedIf(estimated), document.Value{Text: format(seconds.B)}.EstimatedIf(estimated),
			changeValue(math.Round(change/unit)*unit, format), document.ShareValue(stats.ShareOf(seconds.A, whole.A)),
			document.ShareValue(stats.ShareOf(seconds.B, whole.B))).Bar = document.Bar(part.Role, math.Abs(change), largest)
	}
	for _, bucket := range buckets {
		if max(bucket.CoreSeconds.A, bucket.CoreSeconds.B) < least {
			continue
		}
		if add(partNamed(bucket.Name, times), bucket.CoreSeconds); bucket.Name == compare.Rest {
			addRest(&table, times, least, format)
		}
	}
	add(job.Part{Label: "In all", Role: document.Amount}, whole)
	return table
}

// addRest gives each job's own division of its time outside MPI, with nothing beside it.
func addRest(table *document.Table, times compare.Pair[ledger.Time], least float64, format func(float64) string) {
	for side, t := range []ledger.Time{times.A, times.B} {
		for _, part := range job.PartsOf(t) {
			share := part.Of(t.Shares)
			isMPI := slices.Contains([]document.Role{document.Waiting, document.InMPI, document.Startup}, part.Role)
			if isMPI || share*t.CoreSeconds < least {
				continue
			}
			values := slices.Repeat([]document.Value{document.Dash()}, len(table.Columns))
			values[0] = document.Value{Text: part.Label}
			values[1+side], values[4+side] = document.Value{Text: format(share * t.CoreSeconds)}, document.ShareValue(share)
			table.Add(values...).Depth = 1
		}
	}
}

func partNamed(name string, times compare.Pair[ledger.Time]) job.Part {
	role, isPart := map[string]document.Role{
		"compute": document.Outside, "mpi_wait": document.Waiting, "mpi_transfer": document.InMPI, compare.AllMPI: document.InMPI,
		"mpi_startup": document.Startup, "thread_wait": document.ThreadWait, "io": document.FileIO, "asleep": document.Asleep,
		"queued": document.Queued, "unused": document.Unused, "unknown": document.Unseen,
	}[name]
	if !isPart {
		return job.Part{Label: "All the rest", Role: document.Amount}
	}
	both := ledger.Time{Sampled: times.A.Sampled, WaitSource: ledger.Traced}
	if name == compare.AllMPI {
		both.WaitSource = ""
	} else if times.A.WaitSource == ledger.Estimated || times.B.WaitSource == ledger.Estimated {
		both.WaitSource = ledger.Estimated
	}
	parts := job.PartsOf(both)
	return parts[slices.IndexFunc(parts, func(part job.Part) bool { return part.Role == role })]
}

func hotspotSection(spots []compare.Hotspot, most int) document.Section {
	section := document.Section{
		Heading: "Hot spots that changed",
		About:   "The time that all threads computed in each function, not counting those that it calls. Estimated from samples.",
	}
	changed := slices.DeleteFunc(slices.Clone(spots), func(spot compare.Hotspot) bool { return spot.WithinNoise })
	if len(changed) == 0 {
		if len(spots) > 0 {
			section.Blocks = []document.Block{document.Paragraph("No function's time changed beyond noise.")}
		}
		return section
	}
	table := document.Table{Columns: document.Headings(2, "Function", "Where", "A", "B", "Change"), Sortable: true}
	for _, spot := range document.First(changed, most) {
		change, largest := compare.Growth(spot.Seconds), math.Abs(compare.Growth(changed[0].Seconds))
		table.Add(document.NameValue(spot.Function), document.NameValue(whereIs(spot.Place, spot.Library)), timeOrDash(spot.Seconds.A),
			timeOrDash(spot.Seconds.B), changeValue(change, words.Time)).Bar = changeBar(change, largest)
	}
	section.Blocks = append([]document.Block{table}, document.LeftOut(len(table.Rows), len(changed))...)
	return section
}

func whereIs(place summary.Place, library string) string {
	if library == "" && place.Line > 0 {
		return job.FileAndLine(place)
	}
	return cmp.Or(library, document.OnlyIf(place.Module != "", filepath.Base(place.Module)))
}
