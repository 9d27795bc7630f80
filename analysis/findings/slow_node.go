package findings

import "slices"

// SlowNode is a node that holds the others up, though its ranks have no more to do.
const SlowNode = "slow-node"

// Suspects are the nodes that a finding blames.
type Suspects struct {
	Nodes []string
	Few   bool // so that a job which excludes them has somewhere to go
}

// Slowness is the evidence of SlowNode. It has one of the two causes.
type Slowness struct {
	Suspects
	Busy *Queueing // something else took the CPUs
	Lag  *Lag      // the same instructions took longer
}

// busyNodes finds ranks that had CPUs of their own and still had to wait for them, on at most half of the nodes.
func busyNodes(r *run) *diagnosis {
	if r.queued == nil || len(r.nodes) < 2 {
		return nil
	}
	s := r.sharing()
	busy := slices.DeleteFunc(slices.Clone(r.nodes), func(node string) bool {
		return !slices.ContainsFunc(r.ranksOn[node], func(i int) bool { return r.queued[i] > s.Share/3 })
	})
	if s.Ranks > s.CPUs || s.TooManyThreads || len(busy) > len(r.nodes)/2 {
		return nil
	}
	d := r.diagnose(r.claimQueueing(r.dropQueueing()), Slowness{Suspects: r.suspects(busy), Busy: &s.Queueing})
	d.Nodes = busy
	return d
}

// slowNode needs equal counts of instructions, as work that is heavier in one part of the domain looks just the same.
func slowNode(r *run) *diagnosis {
	if !r.isUneven() || r.fewAreIdle() || !r.laggard().sameWork {
		return nil
	}
	nodes := []string{r.laggard().node}
	lost, lag := r.claimUnevenness()
	d := r.diagnose(lost, Slowness{Suspects: r.suspects(nodes), Lag: &lag})
	d.Nodes = nodes
	return d
}

func (r *run) suspects(nodes []string) Suspects {
	const mostExcluded = 8
	return Suspects{nodes, len(nodes) <= min(mostExcluded, r.Nodes/2)}
}
