package document

import (
	"fmt"
	"slices"

	"commprof/analysis/centre"
	"commprof/internal/words"
)

// MentionEarlier tells how like jobs went. Their input is not known, so it blames nothing.
func (d *Document) MentionEarlier(e *centre.Earlier) {
	how := "faster"
	if e.Seconds > e.OwnSeconds {
		how = "slower"
	}
	line := fmt.Sprintf("Your %s of %s at this size %s %s, perhaps on other input: %s a run, against %s now. See: commprof compare %s %s",
		pick(e.Jobs, "last job", fmt.Sprintf("last %d jobs", e.Jobs)), plain(e.Application, nameLength), pick(e.Jobs, "was", "were"), how,
		words.Time(e.Seconds), words.Time(e.OwnSeconds), plain(e.Latest, nameLength), plain(e.Mine, nameLength))
	d.Facts = slices.Concat(Facts{{"Earlier", line}}, d.Facts)
}
