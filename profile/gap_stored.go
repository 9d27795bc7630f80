package profile

import (
	"cmp"
	"encoding/json"
	"strings"

	"commprof/profile/reason"
)

// Releases up to 1968fd3 store a gap as two sentences, "what" and "why", and read nothing else of it but its flags.

// longestArgument is in bytes. A gap that was read may be anyone's work.
const longestArgument = 4096

const lateSteps = "Steps and programs that started late in the job"

// storedGap has a Gap's keys and none of its methods.
type storedGap Gap

// MarshalJSON adds a stand-in for the sentences, so that an earlier release does not show an empty entry.
func (g Gap) MarshalJSON() ([]byte, error) {
	if g.Reason == reason.SwitchedOff { // by these words it knows not to miss the job's later steps
		g.What, g.Why = lateSteps, "Your administrators had switched all profiling off by then."
	} else if g.Code != "" {
		g.What = strings.TrimSpace(strings.ReplaceAll(g.Code, "_", " ") + " " + cmp.Or(g.Name, g.Node, g.Step))
		g.Why = "A newer commprof says more."
	}
	return json.Marshal(storedGap(g))
}

// UnmarshalJSON bounds the arguments, and works out what a gap in words implies.
func (g *Gap) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*storedGap)(g)); err != nil {
		return err
	}
	for _, text := range []*string{
		&g.Code, (*string)(&g.Subject), (*string)(&g.Unseen), &g.Name, &g.Node, &g.Step, &g.Call, &g.Ranks, &g.Detail, &g.What, &g.Why,
	} {
		if len(*text) > longestArgument {
			*text = strings.Clone(strings.ToValidUTF8((*text)[:longestArgument], ""))
		}
	}
	if g.Code != "" {
		g.What, g.Why = "", ""
		return nil
	}
	like := reasonLike(g.What)
	g.Subject, g.LostRanks, g.Unseen = like.Subject, g.LostRanks || like.LostRanks, cmp.Or(g.Unseen, like.Unseen)
	return nil
}

// reasonLike gives a reason that implies what an earlier release's title did, beyond its stored flags. These titles never change.
func reasonLike(what string) reason.Reason {
	switch what {
	case "A program with an unknown MPI library", "Calls that another tool took", "Ranks that had no room for their counters",
		"Ranks past the quota on a node", "Ranks whose counter file was unreadable":
		return reason.UnknownMPI
	case "A program on the exclusion list":
		return reason.Excluded
	case "MPI calls inside the container":
		return reason.OtherRuntime
	case lateSteps:
		return reason.SwitchedOff
	}
	switch {
	case strings.HasPrefix(what, "The MPI calls of "):
		return reason.StaticMPI
	case strings.Contains(what, " trace"):
		return reason.TraceMissing
	default:
		return reason.Reason{}
	}
}
