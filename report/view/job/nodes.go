package job

import (
	"cmp"
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

const listedNodes = 16

// network sums the counters of some nodes.
type network struct {
	fabric, ethernet, errors, resent uint64
	hasFabric, hasEthernet, inexact  bool
	shared                           int
}

func networkOf(nodes ...summary.Node) (n network) {
	for _, node := range nodes {
		if link := node.Fabric; link != nil {
			n.hasFabric, n.fabric, n.errors, n.inexact = true, n.fabric+link.SentBytes, n.errors+link.Errors, n.inexact || link.Inexact
		}
		if link := node.Ethernet; link != nil {
			n.hasEthernet, n.ethernet, n.errors, n.inexact = true, n.ethernet+link.SentBytes, n.errors+link.Errors, n.inexact || link.Inexact
		}
		if node.TCP != nil {
			n.resent += node.TCP.Retransmitted
		}
		if node.Shared {
			n.shared++
		}
	}
	return n
}

func nodeLine(nodes []summary.Node) string {
	n := networkOf(nodes...)
	if !n.hasFabric && !n.hasEthernet || len(nodes) == 1 && n.fabric+n.ethernet < 1e6 && n.errors == 0 {
		return ""
	}
	rough := document.OnlyIf(n.inexact, "~")
	sent := document.Joined(" and ", document.OnlyIf(n.hasFabric, rough+words.Bytes(n.fabric)+" on the fabric"), document.OnlyIf(n.hasEthernet, rough+words.Bytes(n.ethernet)+" on Ethernet"))
	return document.Joined("; ", "sent "+sent, document.OnlyIf(n.errors > 0, words.Counted(n.errors, "error")),
		document.OnlyIf(n.resent > 0, words.Counted(n.resent, "TCP resend")), document.OnlyIf(n.shared > 0, "other jobs' too"))
}

func nodeSection(nodes []summary.Node) document.Section {
	shown := nodes
	if len(nodes) > listedNodes {
		shown = slices.SortedStableFunc(slices.Values(nodes), func(a, b summary.Node) int {
			x, y := networkOf(a), networkOf(b)
			return cmp.Or(cmp.Compare(y.errors, x.errors), cmp.Compare(y.fabric+y.ethernet, x.fabric+x.ethernet))
		})[:listedNodes]
	}
	table := document.Table{Columns: document.Headings(2, "Node", "Link", "Sent", "Received", "Load", "Stalls", "Errors", "Resent"), Sortable: true}
	for _, node := range shown {
		addLinks(&table, node)
	}
	if len(table.Rows) == 0 {
		return document.Section{}
	}
	n := networkOf(shown...)
	section := document.Section{Heading: "Nodes' networks", Blocks: []document.Block{table.Trimmed()}, About: document.Joined(" ",
		"All traffic of each node during the job, its file systems' too. Load is the mean share of the link's speed that sending took.",
		document.OnlyIf(n.hasFabric, "Stalls are ticks in which a port had data and could send none."), "Resent is the share of TCP segments sent again.")}
	if note := document.Joined(" ", document.OnlyIf(n.shared > 0, "* Another job ran there too, and is in the counts."),
		document.OnlyIf(n.inexact, "~ marks a counter that wrapped or was reset."),
		document.OnlyIf(len(shown) < len(nodes), fmt.Sprintf("These are the %d of %s with the most errors or traffic.", len(shown), words.Counted(len(nodes), "node")))); note != "" {
		section.Blocks = append(section.Blocks, document.Note(note))
	}
	return section
}

func addLinks(t *document.Table, node summary.Node) {
	name, resent := document.NameValue(document.Plain(node.Name, document.NameLength)+document.OnlyIf(node.Shared, " *")), document.Dash()
	if node.TCP != nil && node.TCP.Sent > 0 {
		resent = document.ShareValue(words.ShareOf(float64(node.TCP.Retransmitted), float64(node.TCP.Sent)))
	}
	for _, link := range []*summary.Link{node.Fabric, node.Ethernet} {
		if link == nil {
			continue
		}
		load, stalls, tcp := document.Dash(), document.Dash(), document.Dash()
		if link.BitsPerSecond > 0 && node.Seconds > 0 {
			load = document.ShareValue(words.ShareOf(8*float64(link.SentBytes)/node.Seconds, float64(link.BitsPerSecond)))
		}
		if link.TransmitWait != nil {
			stalls = document.AmountValue(float64(*link.TransmitWait))
		}
		if link == node.Ethernet || node.Ethernet == nil { // the TCP stack is the node's, so it is shown once
			tcp = resent
		}
		t.Add(name, document.NameValue(link.Kind), document.SizeValue(link.SentBytes).EstimatedIf(link.Inexact), document.SizeValue(link.ReceivedBytes).EstimatedIf(link.Inexact),
			load, stalls, document.AmountValue(float64(link.Errors)), tcp)
	}
}
