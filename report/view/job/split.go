package job

import (
	"fmt"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

// noticeable is the least share of a sampled job that gets a line. With ten parts, slighter ones would crowd the mail.
const noticeable = 0.005

// Part is one of the ledger's buckets in words. Where waiting was not told from transfer, it is both.
type Part struct {
	Role           document.Role
	Label, Meaning string
	Of             func(ledger.Buckets) float64
	Estimated      bool
}

// PartsOf lists all the parts that a ledger can have, in the order in which they are shown. A label has at most 15 characters and
// a meaning 31, so that a line of text holds both and a bar.
func PartsOf(t ledger.Time) []Part {
	type buckets = ledger.Buckets
	either := func(sampled, unsampled string) string {
		if t.Sampled {
			return sampled
		}
		return unsampled
	}
	parts := []Part{{
		Role: document.Outside, Label: either("Computing", "Outside MPI"), Meaning: "your program's own work",
		Of: func(b buckets) float64 { return b.Compute },
	}}
	add := func(role document.Role, label, meaning string, of func(buckets) float64) {
		isDivided := role == document.Waiting || role == document.InMPI
		parts = append(parts, Part{role, label, meaning, of, isDivided && t.WaitSource == ledger.Estimated})
	}
	if t.WaitSource == "" {
		add(document.InMPI, "In MPI", "moving data, or waiting for it", buckets.MPI)
	} else {
		label, meaning := transferWords(t)
		add(document.Waiting, "Waiting in MPI", "for a rank that is late", func(b buckets) float64 { return b.MPIWait })
		add(document.InMPI, label, meaning, func(b buckets) float64 { return b.MPITransfer })
	}
	add(document.Startup, "Starting MPI", "and ending it", func(b buckets) float64 { return b.MPIStartup })
	add(document.ThreadWait, "Threads waiting", "for another thread to finish", func(b buckets) float64 { return b.ThreadWait })
	add(document.FileIO, either("File I/O", "File I/O in MPI"), fileWords(t), func(b buckets) float64 { return b.IO })
	add(document.Asleep, "Asleep", "waiting for a timer or for data", func(b buckets) float64 { return b.Asleep })
	add(document.Queued, "Waiting for CPU", "ready, but no core was free", func(b buckets) float64 { return b.Queued })
	add(document.Unused, "Unused", either("cores with nothing to run", "cores with no rank at work"),
		func(b buckets) float64 { return b.Unused })
	unseen := either("time that was not measured", "outside the runs of MPI")
	if t.Parts.Paused > t.Shares.Unknown/2 {
		unseen = "mostly with profiling paused"
	}
	add(document.Unseen, "Not seen", unseen, func(b buckets) float64 { return b.Unknown })
	return parts
}

// isShown leaves out a part that is next to nothing. Without samples there are few, so those of MPI's runs always stand.
func (p Part) isShown(t ledger.Time) bool {
	share, ranMPI := p.Of(t.Shares), t.Shares.Compute+t.Shares.MPI()+t.Shares.MPIStartup > 0
	if t.Sampled {
		return share >= noticeable || p.Role == document.Outside
	}
	return share >= slightShare || ranMPI && p.Role <= document.Startup
}

// Split draws the ledger of a job, an array or a period. The note names the core time that the shares are of.
func Split(t ledger.Time, note string) *document.Split {
	split := &document.Split{Note: note, OverTime: overTime(t)}
	for _, part := range PartsOf(t) {
		if !part.isShown(t) {
			continue
		}
		value := document.ShareValue(part.Of(t.Shares)).EstimatedIf(part.Estimated)
		split.Parts = append(split.Parts, document.Part{
			Slice: document.Slice{Share: value.Order, Role: part.Role}, Label: part.Label, Value: value.Text, Meaning: part.Meaning,
		})
		if part.Estimated {
			split.Key = estimateKey
		}
	}
	return split
}

const estimateKey = "~ marks an estimate."

// transferWords names the time in MPI that is not known to be waiting after its larger part.
func transferWords(t ledger.Time) (label, meaning string) {
	switch half := t.Shares.MPITransfer / 2; {
	case t.Parts.Polling > half:
		return "Polling in MPI", "tests, probes and some transfer"
	case t.Parts.NotModelled > half:
		return "Other MPI calls", "whose waiting no trace shows"
	default:
		return "Transfer in MPI", "moving data, and MPI's own work"
	}
}

func fileWords(t ledger.Time) string {
	switch {
	case !t.Sampled:
		return "other I/O counts as outside MPI"
	case t.Parts.FileIO > t.Shares.IO/2:
		return "mostly through MPI-IO"
	default:
		return "opening, reading and writing"
	}
}

// jobSplit is nil for a job of whose time nothing was seen.
func jobSplit(report *summary.Report) *document.Split {
	if len(report.Worlds) == 0 && !report.Time.Sampled {
		return nil
	}
	all := report.Totals()
	split := Split(report.Time, document.Joined(" ",
		fmt.Sprintf("All shares are of the %s that the job held.", words.CoreTime(report.CoreHours)),
		document.OnlyIf(report.Job.CPUs == 0 && report.Time.Shares.Queued > 2*briefShare,
			"That counts a core for each thread that it ran at once, whether or not one was free."),
		document.OnlyIf(all.Runs > 1, "It had "+words.Counted(all.Runs, "MPI run")+"."),
		document.OnlyIf(report.Time.WaitSource == ledger.Traced, "The waiting is from the trace.")))
	for i := range split.Parts {
		switch part := &split.Parts[i]; {
		case part.Role == document.Startup && all.Runs > 0:
			if part.Meaning = words.Time(all.InitSeconds); all.FinalizeSeconds > 0 {
				part.Meaning += ", and " + words.Time(all.FinalizeSeconds) + " to end it"
			}
		case part.Role == document.Outside && report.UnseenMPI:
			part.Meaning = "own work, and unseen MPI calls"
		}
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
