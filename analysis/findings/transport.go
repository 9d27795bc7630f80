package findings

import (
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

// hasOnlyTCP reports whether the library had no other way between nodes.
func hasOnlyTCP(settings profile.Settings) bool {
	if settings.Has("pml_ob1") && settings.Has("btl_tcp") {
		return !slices.ContainsFunc([]string{"btl_openib", "btl_ofi", "btl_uct", "btl_usnic", "btl_ugni", "btl_portals4"}, settings.Has)
	}
	return settings.Device == "ch3:sock" || settings.Device == "ch3:nemesis"
}

// mayUseTCP is false where the ranks have shared memory or a fabric, and the library a way to use it.
func (r *run) mayUseTCP() bool {
	settings := r.measured.Settings
	if r.Nodes == 1 {
		return settings.Has("btl_tcp") && !settings.Has("btl_vader") && !settings.Has("btl_sm")
	}
	return hasOnlyTCP(settings) || !slices.ContainsFunc(r.watchedNodes(), func(node *summary.Node) bool { return node.Fabric != nil })
}

// tcpOnFabric goes by the transport, or by what the nodes' ports carried. It is a fault of the set-up, so it is always told.
func tcpOnFabric(r *run) *diagnosis {
	nodes := r.watchedNodes()
	if len(nodes) == 0 || slices.ContainsFunc(nodes, func(node *summary.Node) bool { return node.Fabric == nil || node.Fabric.Kind == profile.KindRoCE }) {
		return nil
	}
	var overIP, overFabric float64
	for _, node := range nodes {
		overFabric += float64(node.Fabric.SentBytes)
		for _, device := range node.Devices {
			switch sent := float64(device.Counters[profile.SentBytes]); device.Kind {
			case profile.KindIPoIB:
				overIP, overFabric = overIP+sent, overFabric-sent
			case profile.KindEthernet:
				overIP += sent
			}
		}
	}
	// File systems use Ethernet too, so it takes a fabric that was too quiet to have carried the messages.
	moved := float64(r.family(profile.FamilyCollective).BytesSent) / float64(r.Ranks)
	if r.Placement != nil {
		moved = max(moved, float64(r.Placement.CrossingBytes))
	}
	if !hasOnlyTCP(r.measured.Settings) && (moved < 1e6 || overIP < moved/2 || overFabric > moved/4) {
		return nil
	}
	fabric := nodes[0].Fabric.Kind
	const gain = 0.8 // the fabrics are at least five times as fast as TCP, in latency and mostly in bandwidth
	d := r.diagnose(r.ledger.takeAll(r.networkTime(nodes[0].Ethernet)), summary.Finding{
		ID: TCPOnFabric, Evidence: []string{"The loss is a rough estimate."},
		Text: fmt.Sprintf("The nodes have %s, but MPI used TCP. They sent %s over IP, and %s over the fabric itself.",
			map[string]string{profile.KindInfiniBand: "InfiniBand", profile.KindOmniPath: "Omni-Path"}[fabric], words.Bytes(uint64(overIP)), words.Bytes(uint64(max(0, overFabric)))),
	})
	d.urgent, d.lost = true, gain*d.lost
	d.Action, d.Paste = r.adviceOnTransport(fabric)
	return d
}

// adviceOnTransport names only variables that the transport in use reads.
func (r *run) adviceOnTransport(fabric string) (action, paste string) {
	settings := r.measured.Settings
	var obeyed []string
	switch {
	case settings.Has("pml_ob1"):
		obeyed = []string{"OMPI_MCA_pml", "OMPI_MCA_btl", "OMPI_MCA_mtl"}
	case settings.UsesUCX():
		obeyed = []string{"UCX_TLS", "UCX_NET_DEVICES"}
	case settings.Has("mtl_ofi") || strings.Contains(settings.Device, "ofi") || strings.HasPrefix(r.Library, "Intel"):
		obeyed = []string{"FI_PROVIDER", "I_MPI_OFI_PROVIDER", "MPIR_CVAR_OFI_USE_PROVIDER"}
	}
	set := slices.DeleteFunc(obeyed, func(name string) bool { return settings.Environment[name] == "" })
	switch {
	case len(set) > 0:
		return "Your own settings chose the transport. Take them off the launcher's line, and add:", "unset " + strings.Join(set, " ")
	case settings.Has("pml_ob1") && fabric == profile.KindInfiniBand:
		return "Ask Open MPI for UCX. If it then fails to start, this build lacks it: use your site's own MPI module.", "export OMPI_MCA_pml=ucx"
	case settings.Has("pml_ob1"):
		return "Ask Open MPI for PSM2. If it then fails to start, this build lacks it: use your site's own MPI module.", "export OMPI_MCA_pml=cm OMPI_MCA_mtl=psm2"
	default:
		return "This MPI may have been built without the fabric's support, as those from conda and containers often are. Use your site's own MPI module.", ""
	}
}
