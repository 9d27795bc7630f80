package findings

import "commprof/analysis/summary"

// FabricErrors is a bad cable or port. Its cost is unknown, but only the administrators can mend it.
const FabricErrors = "fabric-errors"

// BadPorts is the evidence of FabricErrors.
type BadPorts struct {
	Suspects
	Errors map[string]uint64 // by counter
}

func fabricErrors(r *run) *diagnosis {
	var faulty []string
	counts := map[string]uint64{}
	for _, node := range r.watchedNodes() {
		faults := node.LinkFaults(r.job.FabricErrors)
		if len(faults) > 0 {
			faulty = append(faulty, node.Name)
		}
		for name, growth := range faults {
			counts[name] += growth
		}
	}
	if len(faulty) == 0 {
		return nil
	}
	return &diagnosis{Finding: summary.Finding{Nodes: faulty, Evidence: BadPorts{r.suspects(faulty), counts}}}
}
