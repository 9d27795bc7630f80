package overview

import (
	"cmp"
	"slices"

	"commprof/analysis/centre"
	"commprof/analysis/ledger"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/job"
)

// bucketSection has two tables, as ten shares and a name do not fit on a line of text.
func (b builder) bucketSection() document.Section {
	groups := slices.DeleteFunc(slices.Clone(b.Groups), func(g centre.Group) bool { return g.Compute == nil })
	slices.SortStableFunc(groups, func(x, y centre.Group) int { return cmp.Compare(y.CoreHours, x.CoreHours) })
	if len(groups) == 0 {
		return document.Section{}
	}
	section := document.Section{
		Heading: "Core time by " + string(b.By),
		About: "Where each row's core-hours went. Wait, Transfer and Start are in MPI. " +
			"In a job that was not sampled, Compute is all of its ranks' time outside MPI.",
	}
	name, isEstimate := document.Capitalised(string(b.By)), b.Time.WaitSource != ledger.Traced
	columns := document.Headings(1, name, "Core-h", "Compute", "Wait", "Transfer", "Start", "Unused", "Unseen")
	section.Blocks = tableOf(b.top, columns, groups, func(g centre.Group) document.Row {
		row := document.Row{Values: []document.Value{
			groupName(b.By, g), hours(&g.CoreHours), percent(g.Compute), percent(g.MPIWait).EstimatedIf(isEstimate),
			percent(g.MPITransfer).EstimatedIf(isEstimate), percent(g.MPIStartup), percent(g.Unused), percent(g.Unknown),
		}}
		if b.pictures {
			row.Bar = b.bar(g.Buckets(), 1)
		}
		return row
	})
	if table := section.Blocks[0].(document.Table); b.pictures {
		table.Key = b.key()
		section.Blocks[0] = table
	}

	groups = slices.DeleteFunc(document.First(groups, cmp.Or(b.top, len(groups))), func(g centre.Group) bool { return g.IO == nil })
	if len(groups) > 0 {
		section.Blocks = append(section.Blocks, document.Paragraph("The rest of those rows' core-hours went to threads that waited for "+
			"each other, to file I/O, to sleep and to waiting for a CPU. Apart from MPI-IO, these were measured only in the share "+
			"that was sampled."))
	}
	columns = document.Headings(1, name, "Sampled", "Threads", "I/O", "Asleep", "Queued")
	section.Blocks = append(section.Blocks, tableOf(0, columns, groups, func(g centre.Group) document.Row {
		return document.Row{Values: []document.Value{
			groupName(b.By, g), percent(g.Sampled), percent(g.ThreadWait), percent(g.IO), percent(g.Asleep), percent(g.Queued),
		}}
	})...)
	return section
}

// parts are those in which the period has any time.
func (b builder) parts() []job.Part {
	return slices.DeleteFunc(job.PartsOf(b.Time), func(part job.Part) bool { return part.Of(b.Time.Shares) <= 0 })
}

func (b builder) bar(spent ledger.Buckets, whole float64) []document.Slice {
	return document.Each(b.parts(), func(part job.Part) document.Slice {
		return document.Slice{Share: part.Of(spent) / whole, Role: part.Role}
	})
}

func (b builder) key() []document.Key {
	return document.Each(b.parts(), func(part job.Part) document.Key { return document.Key{Role: part.Role, Label: part.Label} })
}

// sharesInWords leaves out a part with no time, as that may not have been measured.
func (b builder) sharesInWords(spent ledger.Buckets, whole, sampled float64) string {
	phrases := []string{words.Percent(sampled/whole) + " sampled"}
	for _, part := range b.parts() {
		if part.Of(spent) > 0 {
			phrases = append(phrases, part.Label+" "+document.ShareValue(part.Of(spent)/whole).EstimatedIf(part.Estimated).Text)
		}
	}
	return document.Joined(", ", phrases...)
}
