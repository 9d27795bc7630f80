package job

import (
	"fmt"
	"slices"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

// Split draws the ledger of a job, an array or a period. The note names the core time that the shares are of.
func Split(t ledger.Time, note string) *document.Split {
	split, shares := &document.Split{Note: note}, t.Shares
	add := func(role document.Role, value document.Value, label, meaning string) {
		if role < document.Unused || value.Order >= slightShare { // the last two are often next to nothing
			part := document.Part{Slice: document.Slice{Share: value.Order, Role: role}, Label: label, Value: value.Text, Meaning: meaning}
			split.Parts = append(split.Parts, part)
		}
	}
	add(document.Outside, document.ShareValue(shares.Compute), "Outside MPI", "your program's own work")
	if t.WaitSource == "" {
		add(document.InMPI, document.ShareValue(shares.MPI()), "In MPI", "moving data, or waiting for it")
	} else {
		label, meaning := transferWords(t)
		add(document.Waiting, waitValue(shares.MPIWait, t.WaitSource), "Waiting in MPI", "for a rank that is late")
		add(document.InMPI, waitValue(shares.MPITransfer, t.WaitSource), label, meaning)
	}
	add(document.Amount, document.ShareValue(shares.MPIStartup), "Starting MPI", "and ending it")
	add(document.Unused, document.ShareValue(shares.Unused), "Unused", "cores with no rank at work")
	unseen := "outside the runs of MPI"
	if t.Parts.Paused > shares.Unknown/2 {
		unseen = "mostly with profiling paused"
	}
	add(document.Unseen, document.ShareValue(shares.Unknown), "Not seen", unseen)
	split.Key = document.OnlyIf(t.WaitSource == ledger.Estimated, estimateKey)
	return split
}

const estimateKey = "~ marks an estimate."

// transferWords names the time in MPI that is not known to be waiting after its larger part.
func transferWords(t ledger.Time) (label, meaning string) {
	switch half := t.Shares.MPITransfer / 2; {
	case t.Parts.Polling > half:
		return "Polling in MPI", "tests, probes and some transfer"
	case t.Parts.FileIO > half:
		return "File I/O in MPI", "and some transfer"
	case t.Parts.NotModelled > half:
		return "Other MPI calls", "whose waiting no trace shows"
	default:
		return "Transfer in MPI", "moving data, and MPI's own work"
	}
}

func jobSplit(report *summary.Report) *document.Split {
	all := report.Totals()
	split := Split(report.Time, document.Joined(" ",
		fmt.Sprintf("All shares are of the %s that the job held.", words.CoreTime(report.CoreHours)),
		document.OnlyIf(all.Runs > 1, "It had "+words.Counted(all.Runs, "MPI run")+"."),
		document.OnlyIf(report.Time.WaitSource == ledger.Traced, "The waiting is from the trace.")))
	startup := &split.Parts[slices.IndexFunc(split.Parts, func(part document.Part) bool { return part.Role == document.Amount })]
	if startup.Meaning = words.Time(all.InitSeconds); all.FinalizeSeconds > 0 {
		startup.Meaning += ", and " + words.Time(all.FinalizeSeconds) + " to end it"
	}
	if report.UnseenMPI {
		split.Parts[0].Meaning = "own work, and unseen MPI calls"
	}
	if all.Sampled || len(report.Findings) > 0 {
		split.Key = estimateKey
	}
	return split
}

// rankTimeSection gives the figures that summaries and XDMoD add up over jobs.
func rankTimeSection(report *summary.Report) document.Section {
	all := report.Totals()
	shares := all.Shares()
	text := fmt.Sprintf("Of the ranks' %s, %s is in MPI", words.Time(all.RankSeconds), words.Percent(shares.MPI()))
	if all.WaitSource != "" {
		text += ". That includes the " + waitValue(shares.MPIWait, all.WaitSource).Text + " that is waiting"
	}
	return document.Section{
		Heading: "Rank time", Blocks: []document.Block{document.Paragraph(text + ".")},
		About: "The ranks' own time between MPI's start-up and shut-down, summed over them. " +
			"The sections below are about that time, as are the shares of rank time in commprof summary and XDMoD.",
	}
}

// waitValue writes a share that depends on the waiting.
func waitValue(share float64, source ledger.Source) document.Value {
	if source == "" {
		return document.Dash()
	}
	return document.ShareValue(share).EstimatedIf(source == ledger.Estimated)
}

// timeBar is full at `whole`.
func timeBar(spent ledger.Buckets, whole float64) []document.Slice {
	return []document.Slice{
		slice(document.Outside, spent.Compute, whole), slice(document.Waiting, spent.MPIWait, whole),
		slice(document.InMPI, spent.MPITransfer, whole),
	}
}

func timeKey(source ledger.Source) []document.Key {
	outside := document.Key{Role: document.Outside, Label: "outside MPI"}
	if source == "" {
		return []document.Key{outside, {Role: document.InMPI, Label: "in MPI"}}
	}
	return []document.Key{outside, {Role: document.Waiting, Label: "waiting in MPI"}, {Role: document.InMPI, Label: "transfer in MPI"}}
}
