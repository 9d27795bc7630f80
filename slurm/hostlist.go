package slurm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxHosts keeps a malformed range from filling the memory.
const maxHosts = 1 << 20

// ExpandHosts spells out a list such as "gpu3,rack[1-2]n[08-10,12]". It returns nil for one that it cannot read.
func ExpandHosts(list string) []string {
	var hosts []string
	for _, item := range regexp.MustCompile(`(?:[^,\[]|\[[^\]]*\])+`).FindAllString(list, -1) {
		names := []string{""}
		for _, piece := range regexp.MustCompile(`\[[^\]]*\]|[^\[]+`).FindAllString(item, -1) {
			endings := expandRanges(piece)
			if len(endings) == 0 || len(hosts)+len(names)*len(endings) > maxHosts {
				return nil
			}
			var longer []string
			for _, name := range names {
				for _, ending := range endings {
					longer = append(longer, name+ending)
				}
			}
			names = longer
		}
		hosts = append(hosts, names...)
	}
	return hosts
}

func expandRanges(piece string) []string {
	if !strings.HasPrefix(piece, "[") {
		return []string{piece}
	}
	var numbers []string
	for span := range strings.SplitSeq(strings.Trim(piece, "[]"), ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || last-first >= maxHosts-len(numbers) {
			return nil
		}
		for offset := range last - first + 1 {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), first+offset))
		}
	}
	return numbers
}

// ShortHost is the form in which a host's own name and Slurm's for it can be compared.
func ShortHost(host string) string {
	name, _, _ := strings.Cut(strings.ToLower(host), ".")
	return name
}
