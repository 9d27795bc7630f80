package profile

import (
	"slices"
	"time"
)

// Silence is a step that some of its nodes have not reported.
type Silence struct {
	AccountedStep
	Reported []string // the nodes that have
}

// Unreported compares what the nodes sent with the steps that accounting lists.
func (p *Profile) Unreported() []Silence {
	wholeJob := !p.WasSwitchedOff() && slices.ContainsFunc(p.Steps, func(step Step) bool { return step.WholeJob })
	announced, ended := map[string]bool{}, map[string][]string{}
	for _, step := range p.Steps {
		announced[step.ID] = true
		if step.Ended {
			ended[step.ID] = append(ended[step.ID], step.Node)
		}
	}

	var silences []Silence
	accounted := map[string]bool{}
	for _, step := range p.Job.Steps {
		accounted[step.ID] = true
		if (wholeJob && !step.Unflagged || announced[step.ID]) && len(ended[step.ID]) < step.NodeCount {
			silences = append(silences, Silence{step, ended[step.ID]})
		}
	}
	// A site may keep steps out of accounting. One that began and never ended is still known.
	for _, step := range p.Steps {
		if !step.Ended && !accounted[step.ID] {
			silences = append(silences, Silence{AccountedStep: AccountedStep{ID: step.ID, Nodes: step.Node, NodeCount: 1}})
		}
	}
	return silences
}

// MarkUnflagged finds the steps that ran in a profiled job without the option, as `srun --jobid`
// from outside does. No node announced them, though each of their nodes was heard from later.
func (p *Profile) MarkUnflagged(hostsOf func(nodes string) []string) {
	const margin = 2 * time.Second // accounting keeps whole seconds
	announced, lastHeard, wholeJob := map[string]bool{}, map[string]time.Time{}, false
	for _, step := range p.Steps {
		announced[step.ID], wholeJob = true, wholeJob || step.WholeJob
		if step.SeenEnded.After(lastHeard[step.Node]) {
			lastHeard[step.Node] = step.SeenEnded
		}
	}
	for i, step := range p.Job.Steps {
		if wholeJob && !announced[step.ID] {
			hosts := hostsOf(step.Nodes)
			p.Job.Steps[i].Unflagged = len(hosts) > 0 && !slices.ContainsFunc(hosts, func(host string) bool {
				return lastHeard[host].Before(step.Start.Add(margin))
			})
		}
	}
}
