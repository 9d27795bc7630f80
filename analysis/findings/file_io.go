package findings

import (
	"fmt"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

// slowMPIIO takes the time in MPI's file calls, and the waiting for the rank with most of it.
func slowMPIIO(r *run) *diagnosis {
	lost := r.ledger.takeAll(ofKind(fileIO))
	site := r.siteOf(lost)
	if site == nil {
		return nil
	}
	var longest float64
	for _, total := range r.totalsOf(profile.FamilyIO) {
		longest = max(longest, total.Time.Seconds())
	}
	d := r.diagnose(lost, summary.Finding{
		ID: SlowMPIIO, Text: fmt.Sprintf("Ranks spent up to %s in MPI's file calls%s", words.Time(longest), chieflyIn(site)),
		Action: "Read and write less or less often, and keep the files on the parallel scratch file system, striped if they are large.",
	})
	d.lost += r.ledger.take(longest*float64(r.Ranks)-lost.seconds, waiting()).seconds
	if written := r.family(profile.FamilyIO).BytesSent; written > 0 && longest > 0 {
		d.Evidence = []string{fmt.Sprintf("They wrote %s in all, at %s a second.", words.Bytes(written), words.Bytes(uint64(float64(written)/longest)))}
	}
	const smallWrite = 1 << 16
	switch {
	case site.BytesSent > 0 && site.Count > 0 && site.BytesSent/site.Count < smallWrite:
		d.Evidence = append(d.Evidence, fmt.Sprintf("That site made %s of %s on average.", words.Counted(site.Count, "write"), words.Bytes(site.BytesSent/site.Count)))
		d.Action = "Gather the data into writes of a megabyte or more."
		if !strings.Contains(site.Call, "_all") && !strings.Contains(site.Call, "_ordered") {
			d.Action = "Gather the data into writes of a megabyte or more, or use MPI_File_write_at_all, which lets the library do so."
		}
	case site.Call == "MPI_File_open" || site.Call == "MPI_File_close" || site.Call == "MPI_File_sync":
		d.Action = "Open each file once and keep it open, and sync only at checkpoints."
	}
	return d
}
