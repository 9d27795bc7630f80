package centre

import (
	"maps"
	"slices"

	"commprof/analysis/findings"
	"commprof/analysis/summary"
)

// Details are a job's lists.
type Details struct {
	Losses    []Loss // largest first
	Functions []Function
	Libraries []string
	Bindings  []string
	Nodes     []string // on which ranks ran or counters were read
	Fabric    bool     // any of them has a fabric port, so errors could be seen
	Troubles  []Trouble

	SuspendedSeconds float64
}

// Loss is what one finding cost.
type Loss struct {
	Finding     string
	CoreSeconds float64
}

// Function is a job's use of one MPI function, summed over ranks.
type Function struct {
	Name    string
	Calls   uint64
	Seconds float64
}

// Trouble is what was wrong with one of a job's nodes.
type Trouble struct {
	Node         string
	Slow         bool
	FabricErrors uint64 // 0 if they were too few to tell
}

func detailsOf(report *summary.Report, rules Rules) Details {
	d := Details{SuspendedSeconds: report.Job.SuspendedSeconds}
	for _, finding := range report.Findings {
		d.Losses = append(d.Losses, Loss{finding.ID, finding.LostCoreHours * 3600})
	}
	functions := map[string]Function{}
	for i := range report.Worlds {
		world := &report.Worlds[i]
		d.Libraries, d.Bindings = append(d.Libraries, world.Library), append(d.Bindings, world.Bindings...)
		for _, call := range world.Calls {
			sum := functions[call.Name]
			functions[call.Name] = Function{label(call.Name), sum.Calls + call.Count, sum.Seconds + call.Seconds}
		}
		for _, rank := range world.PerRank {
			d.Nodes = append(d.Nodes, rank.Node)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		d.Functions = append(d.Functions, functions[name])
	}
	for _, node := range report.Nodes {
		d.Nodes, d.Fabric = append(d.Nodes, node.Name), d.Fabric || node.Fabric != nil
	}
	d.Libraries, d.Bindings, d.Nodes = distinct(d.Libraries), distinct(d.Bindings), distinct(d.Nodes)
	// A rank can write any names into its segment, and the record must still fit in one packet.
	const mostNames = 1000
	d.Functions, d.Libraries = d.Functions[:min(len(d.Functions), mostNames)], d.Libraries[:min(len(d.Libraries), mostNames)]
	d.Troubles = troublesOf(report, rules)
	return d
}

func distinct(names []string) (labels []string) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != "" {
			labels = append(labels, label(name))
		}
	}
	return labels
}

// troublesOf reads errors from the counters, since a port can be bad under a job that gets no finding.
func troublesOf(report *summary.Report, rules Rules) (troubles []Trouble) {
	var byNode table[string, Trouble]
	for _, finding := range report.Findings {
		for _, node := range finding.Nodes {
			if finding.ID == findings.SlowNode {
				byNode.at(node).Slow = true
			}
		}
	}
	for _, node := range report.Nodes {
		for _, count := range node.LinkFaults(rules.LeastFabricErrors) {
			byNode.at(node.Name).FabricErrors += count
		}
	}
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		troubles = append(troubles, Trouble{label(node), byNode[node].Slow, byNode[node].FabricErrors})
	}
	return troubles
}
