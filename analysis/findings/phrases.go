package findings

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"commprof/analysis/summary"
)

// chieflyIn ends a sentence with a site, if there is one.
func chieflyIn(site *summary.Site) string {
	switch {
	case site == nil:
		return "."
	case site.File != "":
		return fmt.Sprintf(", chiefly in %s at %s:%d.", site.Call, filepath.Base(site.File), site.Line)
	case site.Function == "other":
		return ", chiefly in " + site.Call + "."
	default:
		return ", chiefly in " + site.Call + " at " + site.Function + "."
	}
}

// forWhoeverCan puts the change to the code first only where the site has a source line, as the reader may then be its author.
func forWhoeverCan(site *summary.Site, withoutCode, inCode string) string {
	if site != nil && site.File != "" {
		return strings.ToUpper(inCode[:1]) + inCode[1:] + " Or " + withoutCode
	}
	return strings.ToUpper(withoutCode[:1]) + withoutCode[1:] + " If the code is yours, " + inCode
}

func listed(names []string) string {
	const longest = 3
	if len(names) > longest {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:longest], ", "), len(names)-longest)
	}
	return strings.Join(names, ", ")
}

func listedRanks(ranks []int) string {
	if len(ranks) == 1 {
		return fmt.Sprint("Rank ", ranks[0])
	}
	return "Ranks " + listed(strings.Fields(strings.Trim(fmt.Sprint(ranks), "[]")))
}

// pasteable admits only what a shell takes as it is.
var pasteable = regexp.MustCompile(`^[\w./][\w./=,:+ -]*$`)

// adviceOnNodes excludes nodes only if they are few, and leave the job somewhere to go.
func (r *run) adviceOnNodes(nodes []string) (action, paste string) {
	const mostExcluded = 8
	list := strings.Join(nodes, ",")
	if r.job.ID != 0 && len(nodes) <= min(mostExcluded, r.Nodes/2) && pasteable.MatchString(list) && !strings.Contains(list, " ") {
		return "Tell your administrators. Until they have looked, add:", "#SBATCH --exclude=" + list
	}
	return "Tell your administrators.", ""
}
