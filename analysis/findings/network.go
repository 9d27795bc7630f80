package findings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"commprof/analysis/placement"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

// watchedNodes returns the run's nodes that have counters. A run on one node does not use the network.
func (r *run) watchedNodes() (watched []*summary.Node) {
	names, _ := r.ranksByNode()
	for _, name := range names {
		if node := r.job.nodes[name]; node != nil && len(names) > 1 {
			watched = append(watched, node)
		}
	}
	return watched
}

// networkTime is the transfers, and as much of the waiting as latency and a node's link, shared by its ranks, can account for.
func (r *run) networkTime(link *summary.Link) filter {
	bytesPerSecond := summary.SlowestLink(r.Nodes).BytesPerSecond
	if link != nil && link.BitsPerSecond > 0 {
		bytesPerSecond = float64(link.BitsPerSecond) / 8 * float64(r.Nodes) / float64(r.Ranks)
	}
	return func(e entry) float64 {
		if e.kind == transfer {
			return e.seconds
		}
		return min(ofKind(peerWait, groupWait)(e), float64(e.Count)*r.latency(e)+e.bytes/bytesPerSecond)
	}
}

func (r *run) takeShare(share float64, f filter) loss { return r.ledger.take(share*r.ledger.sum(f), f) }

// fabricErrors is told though its cost is unknown, since only the administrators can mend it.
func fabricErrors(r *run) *diagnosis {
	var faulty []string
	counts := map[string]uint64{}
	for _, node := range r.watchedNodes() {
		own, errors := map[string]uint64{}, 0.0
		for _, device := range node.Devices {
			for name, growth := range device.Counters {
				if profile.IsFabric(device.Kind) && profile.IsLinkFault(name) && growth > 0 {
					own[name], errors = own[name]+growth, errors+float64(growth)
				}
			}
		}
		if errors >= r.job.FabricErrors*max(1, node.Seconds/3600) || own[profile.LinkDowns] > 0 {
			faulty = append(faulty, node.Name)
			for name, growth := range own {
				counts[name] += growth
			}
		}
	}
	if len(faulty) == 0 {
		return nil
	}
	var kinds []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		kinds = append(kinds, strings.ReplaceAll(name, "_", " ")+": "+words.Grouped(counts[name]))
	}
	d := &diagnosis{urgent: true, Finding: summary.Finding{
		ID: FabricErrors, Nodes: faulty,
		Text: fmt.Sprintf("The fabric's ports on %s had errors during the job (%s). That points to a bad cable or port. What it cost cannot be told.",
			listed(faulty), strings.Join(kinds, ", ")),
	}}
	d.Action, d.Paste = r.adviceOnNodes(faulty)
	return d
}

// fabricCongestion leaves out nodes that another job shared, whose counters may be that job's.
func fabricCongestion(r *run) *diagnosis {
	const wordSize, leastBytes, leastSegments = 4, 1e6, 10000
	var stalls, sent, segments, repeated float64
	var link *summary.Link
	for _, node := range r.watchedNodes() {
		link = cmp.Or(node.Fabric, node.Ethernet)
		if port := node.Fabric; !node.Shared && port != nil && port.TransmitWait != nil && !port.Inexact {
			stalls, sent = stalls+float64(*port.TransmitWait), sent+float64(port.SentBytes)
		}
		if !node.Shared && node.TCP != nil && node.Fabric == nil {
			segments, repeated = segments+float64(node.TCP.Sent), repeated+float64(node.TCP.Retransmitted)
		}
	}
	f := summary.Finding{
		ID: FabricCongestion, Evidence: []string{"The loss is a rough estimate."},
		Action: "Send less between nodes, by using fewer of them or a better placement. If only some runs suffer, other jobs are the cause: tell your administrators.",
	}
	switch {
	case sent > leastBytes && stalls >= r.job.Congestion*sent/wordSize:
		f.Text = fmt.Sprintf("The fabric's ports had data and could not send it for %.1f ticks for each word that they sent.", stalls/(sent/wordSize))
		return r.diagnose(r.takeShare(stalls/(stalls+sent/wordSize), r.networkTime(link)), f)
	case segments > leastSegments && repeated >= r.job.Retransmissions*segments:
		f.Text = fmt.Sprintf("The network dropped packets: %s of the nodes' TCP segments had to be sent again.", words.Percent(repeated/segments))
		return r.diagnose(r.takeShare(0.5, r.networkTime(link)), f)
	default:
		return nil
	}
}

func poorPlacement(r *run) *diagnosis {
	const leastSaving = 0.25
	plan := r.Placement
	if plan == nil || plan.Distribution == "" || plan.Saving() < leastSaving {
		return nil
	}
	var link *summary.Link
	if nodes := r.watchedNodes(); len(nodes) > 0 {
		link = cmp.Or(nodes[0].Fabric, nodes[0].Ethernet)
	}
	f := summary.Finding{
		ID: PoorPlacement, Evidence: []string{"The loss is a rough estimate: that share of the messages' time."},
		Text: fmt.Sprintf("%s of the messages' %s crossed between nodes. With the same nodes, another placement sends only %s across.",
			words.Bytes(plan.CrossingBytes), words.Bytes(plan.TotalBytes), words.Bytes(plan.BestCrossingBytes)),
		Action: "Start the ranks with srun, and put this before it:", Paste: "export SLURM_DISTRIBUTION=" + plan.Distribution,
	}
	if plan.Distribution == placement.Arbitrary {
		source, program := "PROFILE_FOLDER", "./app"
		if r.job.ID != 0 {
			source = fmt.Sprint(r.job.ID)
		}
		if len(r.job.runs) > 1 {
			source += fmt.Sprintf(" --world %d", r.index+1)
		}
		if pasteable.MatchString(r.Command) {
			program = r.Command
		}
		f.Action, f.Paste = "In the next job of this shape, start the program with:", strings.Join(plan.HostFileCommands(source, program), " &&\n  ")
	}
	return r.diagnose(r.takeShare(plan.Saving(), r.networkTime(link).where(func(e entry) bool { return e.kind != groupWait && !isCollective(e) })), f)
}
