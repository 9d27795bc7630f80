package profile

import "slices"

// Silence is a step that some of its nodes have not reported.
type Silence struct {
	AccountedStep
	Reported []string // the nodes that have
}

// Unreported compares what the nodes sent with the steps that accounting lists.
func (p *Profile) Unreported() []Silence {
	wholeJob := slices.ContainsFunc(p.Steps, func(step Step) bool { return step.WholeJob })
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
		if (wholeJob || announced[step.ID]) && len(ended[step.ID]) < step.NodeCount {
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
