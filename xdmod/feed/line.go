// Package feed writes the daily JSON Lines files that XDMoD's MPIComm realm reads.
package feed

import (
	"cmp"
	"strings"
	"unicode"

	"commprof/analysis/centre"
)

// Line is one run of a job. Its first three fields are its key, by which XDMoD finds user, group and queue itself.
type Line struct {
	Resource string `json:"resource"`
	JobID    uint32 `json:"job_id_raw"`
	Start    int64  `json:"start_ts"`

	Application string `json:"application"`
	Library     string `json:"library"`
	Pattern     string `json:"pattern"`
	TopFinding  string `json:"top_finding"`

	centre.Sums
	centre.BucketSeconds // files of earlier releases lack them
}

// LongestName is the width of the module's columns, in characters.
const LongestName = 128

func lineOf(resource string, r *centre.Record) Line {
	return Line{
		resource, r.JobID, r.Start, harmless(r.Application), harmless(r.Library), harmless(r.Pattern), harmless(r.TopFinding), r.Sums,
		r.BucketSeconds(),
	}
}

// harmless fits a name that a user chose to XDMoD, which stores 3-byte UTF-8, and puts names unescaped into pages
// and spreadsheets.
func harmless(name string) string {
	runes := []rune(strings.TrimSpace(name))
	runes = runes[:min(len(runes), LongestName)]
	startsCell := true // a spreadsheet may split at a semicolon or a comma
	for i, r := range runes {
		if r > 0xFFFF || !unicode.IsPrint(r) || strings.ContainsRune("<>&\"'`\\{}", r) || startsCell && strings.ContainsRune("=+-@", r) {
			runes[i] = '_'
		}
		startsCell = r == ';' || r == ',' || startsCell && r == ' '
	}
	name = strings.TrimSpace(string(runes))
	if strings.EqualFold(name, "Not profiled") { // the realm's label for all other jobs
		return strings.ReplaceAll(name, " ", "_")
	}
	return cmp.Or(name, "none")
}
