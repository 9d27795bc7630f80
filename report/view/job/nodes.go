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

func nodeLine(nodes []summary.Node) string {
	n := summary.NetworkOf(nodes...)
	if !n.HasFabric && !n.HasEthernet || len(nodes) == 1 && n.Fabric+n.Ethernet < 1e6 && n.Errors == 0 {
		return ""
	}
	rough := document.OnlyIf(n.Inexact, "~")
	sent := document.Joined(" and ", document.OnlyIf(n.HasFabric, rough+words.Bytes(n.Fabric)+" on the fabric"),
		document.OnlyIf(n.HasEthernet, rough+words.Bytes(n.Ethernet)+" on Ethernet"))
	return document.Joined("; ", "sent "+sent, document.OnlyIf(n.Errors > 0, words.Counted(n.Errors, "error")),
		document.OnlyIf(n.Shared, "other jobs' too"))
}

func nodeSection(nodes []summary.Node) document.Section {
	shown := nodes
	if len(nodes) > listedNodes {
		shown = slices.SortedStableFunc(slices.Values(nodes), func(a, b summary.Node) int {
			x, y := summary.NetworkOf(a), summary.NetworkOf(b)
			return cmp.Or(cmp.Compare(y.Errors, x.Errors), cmp.Compare(y.Fabric+y.Ethernet, x.Fabric+x.Ethernet))
		})[:listedNodes]
	}
	table := document.Table{
		Columns: document.Headings(2, "Node", "Link", "Sent", "Received", "Load", "Stalled", "Errors", "Resent"), Sortable: true,
	}
	for _, node := range shown {
		addLinks(&table, node)
	}
	n := summary.NetworkOf(shown...)
	about := "All traffic of each node during the job, its file systems' too. " +
		"Load is the mean share of the link's speed that sending took. " +
		document.OnlyIf(n.HasFabric, "Stalled is the share of the time in which a port had data and could send none, if it counts that. ") +
		"Resent is the share of TCP segments sent again, by any program on the node."
	chosen := fmt.Sprintf("These are the %d of %s with the most errors or traffic.", len(shown), words.Counted(len(nodes), "node"))
	return tabled("Nodes' networks", about, table, 0, document.OnlyIf(n.Shared, "* Another job ran there too, and is in the counts."),
		document.OnlyIf(n.Inexact, "~ marks a counter that wrapped, was reset or became full."),
		document.OnlyIf(len(shown) < len(nodes), chosen))
}

func amount(count uint64) document.Value {
	return document.Measured(new(float64(count)), words.Quantity)
}

func addLinks(t *document.Table, node summary.Node) {
	name, resent := document.NameValue(short(node.Name)+document.OnlyIf(node.Shared, " *")), document.Dash()
	if node.TCP != nil && node.TCP.Sent > 0 {
		resent = shareOf(float64(node.TCP.Retransmitted), float64(node.TCP.Sent))
	}
	for _, link := range []*summary.Link{node.Fabric, node.Ethernet} {
		if link == nil {
			continue
		}
		load, stalls, tcp := document.Dash(), document.Dash(), document.Dash()
		if link.BitsPerSecond > 0 && node.Seconds > 0 {
			load = shareOf(8*float64(link.SentBytes)/node.Seconds, float64(link.BitsPerSecond))
		}
		if link.StalledShare != nil {
			stalls = shareOf(*link.StalledShare, 1).EstimatedIf(link.Inexact)
		}
		if link == node.Ethernet || node.Ethernet == nil { // the TCP stack is the node's, so it is shown once
			tcp = resent
		}
		t.Add(name, document.NameValue(link.Kind), document.SizeValue(link.SentBytes).EstimatedIf(link.Inexact),
			document.SizeValue(link.ReceivedBytes).EstimatedIf(link.Inexact),
			load, stalls, amount(link.Errors), tcp)
	}
}
