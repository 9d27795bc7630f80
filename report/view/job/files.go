package job

import (
	"fmt"
	"path/filepath"
	"slices"

	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

// notableBytes is more than any program reads to start.
const notableBytes = 100e6

func fileName(file samples.File) string {
	return short(filepath.Base(file.Path)) + document.OnlyIf(file.Count > 1, fmt.Sprintf(" (%d files)", file.Count))
}

// habits says what makes a file's writes slow: "synced writes of about 64 B".
func habits(file samples.File) string {
	if !file.HasSmallWrites {
		return document.OnlyIf(file.IsSynced, "synced writes")
	}
	return document.OnlyIf(file.IsSynced, "synced ") + "writes of about " + words.Bytes(file.BytesWritten/file.Writes)
}

func fileLine(report *summary.Report) string {
	if report.IO == nil || stateShare(report, profile.StateIO) < briefShare {
		return ""
	}
	all := report.IO.POSIX
	line := document.Joined(" and ", transferred("read", all.BytesRead, 0), transferred("wrote", all.BytesWritten, 0))
	if files := samples.Alike(report.Files); len(files) > 0 && files[0].Seconds > 0 {
		line = document.Joined("; ", line, document.Joined(", with ", "longest on "+fileName(files[0]), habits(files[0])))
	}
	return line
}

func fileSection(report *summary.Report) document.Section {
	if report.IO == nil {
		return document.Section{}
	}
	all, least := report.IO.POSIX, slightShare*report.ThreadSeconds.Sum()
	moved := func(use samples.Use) float64 { return float64(use.BytesRead) + float64(use.BytesWritten) }
	if report.IO.MPI == nil && all.Seconds <= 10*least && moved(all) < notableBytes {
		return document.Section{}
	}
	files := slices.DeleteFunc(samples.Alike(report.Files), func(file samples.File) bool {
		return file.Seconds <= max(least, listedShare*all.Seconds) && moved(file.Use) <= listedShare*moved(all)
	})
	table := document.Table{Columns: document.Headings(2, "File", "Folder", "Time", "Read", "Written", "Calls"), Sortable: true}
	var notes []string
	for _, file := range document.First(files, leastRows) {
		table.Add(document.Value{Text: fileName(file)}, document.NameValue(filepath.Dir(file.Path)),
			orDash(sampledTime(file.Seconds)), orDash(document.SizeValue(file.BytesRead).Estimated()),
			orDash(document.SizeValue(file.BytesWritten).Estimated()), orDash(amount(file.Reads+file.Writes).Estimated()),
		).Bar = document.Bar(document.FileIO, file.Seconds, all.Seconds)
		if habits(file) != "" && len(notes) < briefRows {
			notes = append(notes, fileName(file)+" had "+habits(file)+".")
		}
	}
	if others := report.IO.Unnamed; len(table.Rows) > 0 && moved(others) > briefShare*moved(all) {
		notes = append(notes, "In files that were open too briefly to be named, it "+
			document.Joined(" and ", transferred("read", others.BytesRead, 0), transferred("wrote", others.BytesWritten, 0))+".")
	}
	section := document.Section{
		Heading: "Files", Blocks: []document.Block{ioTotals(report.IO)},
		About: "Times are summed over threads. The kernel counts bytes and calls for each thread, so a file's part of them is " +
			"an estimate. A synced write waits until the data is on the disk.",
	}
	section.Blocks = append(section.Blocks, tabled("", "", table, len(files), notes...).Blocks...)
	return section
}

// orDash is for an estimate, where 0 means only that nothing was seen.
func orDash(value document.Value) document.Value {
	if value.Order == 0 {
		return document.Dash()
	}
	return value
}

func ioTotals(io *samples.IO) document.Facts {
	all := io.POSIX
	synced := document.OnlyIf(all.SyncSeconds > 0, " ("+percentOf(all.SyncSeconds, all.Seconds)+" synced)")
	facts := document.Facts{{Label: "POSIX I/O", Value: document.Joined("; ",
		document.OnlyIf(all.Seconds > 0, "~"+words.Time(all.Seconds)+synced),
		transferred("read", all.BytesRead, all.Reads), transferred("wrote", all.BytesWritten, all.Writes))}}.Stated()
	if mpi := io.MPI; mpi != nil {
		moved := "wrote " + words.Bytes(mpi.BytesWritten)
		if mpi.BytesRead != nil && *mpi.BytesRead > 0 {
			moved = "read " + words.Bytes(*mpi.BytesRead) + " and " + moved
		}
		facts = append(facts, document.Fact{Label: "MPI-IO", Value: fmt.Sprintf("%s in %s, which %s; their system calls "+
			"count as POSIX I/O too", words.Time(mpi.Seconds), words.Counted(mpi.Calls, "call"), moved)})
	}
	return facts
}

// transferred gives "read ~12.0 GB in 3,000 calls", and nothing where no bytes were seen.
func transferred(verb string, bytes, calls uint64) string {
	return document.OnlyIf(bytes > 0, verb+" ~"+words.Bytes(bytes)+document.OnlyIf(calls > 0, " in "+words.Counted(calls, "call")))
}
