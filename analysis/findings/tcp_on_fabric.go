package findings

import (
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/profile"
)

// TCPOnFabric is MPI over TCP on nodes that have a fast fabric.
const TCPOnFabric = "tcp-on-fabric"

// WrongTransport is the evidence of TCPOnFabric.
type WrongTransport struct {
	Fabric             string // its kind
	OverIP, OverFabric float64
	Chosen             []string // the user's variables that the transport in use reads
	Ob1                bool     // Open MPI's own layer is in use, and not the fabric's
}

// tcpOnFabric goes by the transport, or by what the nodes' ports carried.
func tcpOnFabric(r *run) *diagnosis {
	nodes, settings := r.watchedNodes(), r.measured.Settings
	lacksFabric := func(node *summary.Node) bool { return node.Fabric == nil || node.Fabric.Kind == profile.KindRoCE }
	if len(nodes) == 0 || slices.ContainsFunc(nodes, lacksFabric) {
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
	moved := r.crossingBytes()
	if !hasOnlyTCP(settings) && (moved < 1e6 || overIP < moved/2 || overFabric > moved/4) {
		return nil
	}
	d := r.diagnose(r.left.takeAll(r.networkTime(nodes[0].Ethernet)), WrongTransport{
		Fabric: nodes[0].Fabric.Kind, OverIP: overIP, OverFabric: max(0, overFabric),
		Chosen: slices.DeleteFunc(r.transportVariables(), func(name string) bool { return settings.Environment[name] == "" }),
		Ob1:    settings.Has("pml_ob1"),
	})
	const gain = 0.8 // the fabrics are at least five times as fast as TCP, in latency and mostly in bandwidth
	d.lost *= gain
	return d
}

// hasOnlyTCP reports whether the library had no other way between nodes.
func hasOnlyTCP(settings profile.Settings) bool {
	if settings.Has("pml_ob1") && settings.Has("btl_tcp") {
		return !slices.ContainsFunc([]string{"btl_openib", "btl_ofi", "btl_uct", "btl_usnic", "btl_ugni", "btl_portals4"}, settings.Has)
	}
	return settings.Device == "ch3:sock" || settings.Device == "ch3:nemesis"
}

func (r *run) transportVariables() []string {
	switch settings := r.measured.Settings; {
	case settings.Has("pml_ob1"):
		return []string{"OMPI_MCA_pml", "OMPI_MCA_btl", "OMPI_MCA_mtl"}
	case settings.UsesUCX():
		return []string{"UCX_TLS", "UCX_NET_DEVICES"}
	case settings.Has("mtl_ofi") || strings.Contains(settings.Device, "ofi") || strings.HasPrefix(r.Library, "Intel"):
		return []string{"FI_PROVIDER", "I_MPI_OFI_PROVIDER", "MPIR_CVAR_OFI_USE_PROVIDER"}
	}
	return nil
}
