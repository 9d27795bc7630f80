package node_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/summary"
	"commprof/collector/node"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/report/view/reasons"
	"commprof/test/rig"
)

// machine stands in for a node with adapters that the tests lack.
type machine struct {
	t    *testing.T
	root string
}

func (m machine) write(path string, content any) {
	path = filepath.Join(m.root, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(path, fmt.Appendln(nil, content), 0o644); err != nil {
		m.t.Fatal(err)
	}
}

func (m machine) port(device, layer, state string, counters map[string]any) {
	folder := "sys/class/infiniband/" + device
	m.write(folder+"/fw_ver", "1.0")
	for name, content := range map[string]string{
		"link_layer": layer, "state": state, "phys_state": "5: LinkUp", "rate": "100 Gb/sec (4X EDR)",
	} {
		m.write(folder+"/ports/1/"+name, content)
	}
	for name, value := range counters {
		m.write(folder+"/ports/1/counters/"+name, value)
	}
}

// interfaces gives each the same number of bytes sent.
func (m machine) interfaces(sent uint64, names ...string) {
	table := "Inter-| Receive | Transmit\n face |bytes|bytes"
	for _, name := range names {
		table += fmt.Sprintf("\n%s: 0 0 0 0 0 0 0 0 %d 0 0 0 0 0 0 0", name, sent)
	}
	m.write("proc/net/dev", table)
}

func newMachine(t *testing.T) (machine, node.Roots) {
	m := machine{t, t.TempDir()}
	m.interfaces(0)
	m.write("sys/devices/system/cpu/cpu0/topology/thread_siblings", "00000001,00000001")
	m.write("proc/1/net/snmp", "Tcp: OutSegs RetransSegs\nTcp: 100 1")
	if err := os.Symlink("1", m.root+"/proc/self"); err != nil {
		t.Fatal(err)
	}
	return m, node.Roots{Proc: m.root + "/proc", Sys: m.root + "/sys"}
}

func TestFabricCountersSurviveWrapAndReset(t *testing.T) {
	const active, narrow = "4: ACTIVE", 1 << 32
	m, roots := newMachine(t)
	m.port("mlx5_0", "InfiniBand", active, map[string]any{
		"port_xmit_data": 1 << 50, "port_rcv_data": narrow - 100, "port_xmit_wait": 5000, "symbol_error": 65535, "link_downed": 1,
	})
	m.port("hfi1_0", "InfiniBand", active, map[string]any{"port_xmit_data": 10, "port_xmit_wait": "N/A (no PMA)"})
	m.port("mlx5_1", "Ethernet", "1: DOWN", map[string]any{"port_xmit_data": 0})
	start := time.Unix(1000, 0)
	watch := node.NewWatch(roots, 7, start)

	m.port("mlx5_0", "InfiniBand", "1: DOWN",
		map[string]any{"port_xmit_data": 1<<50 + 250, "port_rcv_data": 50, "port_xmit_wait": 30, "link_downed": 2})
	watch.Sample(start.Add(100 * time.Millisecond))
	m.port("mlx5_0", "InfiniBand", active, map[string]any{"port_xmit_wait": 40})
	m.port("hfi1_0", "InfiniBand", active, map[string]any{"port_xmit_data": 12})
	m.write("proc/1/net/snmp", "Tcp: OutSegs RetransSegs\nTcp: 600 4")
	part := watch.Finish("n1", start.Add(200*time.Millisecond))

	got := part.Nodes[0]
	want := profile.Node{
		Name: "n1", Start: start.UTC(), Span: 200 * time.Millisecond, ThreadsPerCore: 2,
		Devices: []profile.Device{
			{Name: "hfi1_0/1", Kind: "omni-path", BitsPerSecond: 100e9, Counters: map[string]uint64{"sent_bytes": 8}},
			{
				Name: "mlx5_0/1", Kind: "infiniband", BitsPerSecond: 100e9,
				Inexact: []string{"received_bytes", "symbol_errors", "transmit_wait"},
				Counters: map[string]uint64{
					"sent_bytes": 1000, "received_bytes": 600, "transmit_wait": 40, "symbol_errors": 0, "link_downs": 1,
				},
			},
			{Name: "tcp", Kind: "tcp", Counters: map[string]uint64{"sent_segments": 500, "retransmitted_segments": 3}},
		},
		Timeline: profile.NodeTimeline{Step: 100 * time.Millisecond, Series: map[string][]float32{
			"fabric_bytes": {1000, 8}, "transmit_wait": {30, 10}, "tcp_retransmits": {0, 3},
		}},
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestEachEthernetByteCountsOnce(t *testing.T) {
	m, roots := newMachine(t)
	names := []string{"lo", "eno1", "bond0", "ib0", "veth1"}
	for name, kind := range map[string]int{"lo": 772, "eno1": 1, "bond0": 1, "ib0": 32, "veth1": 1} {
		m.write("sys/class/net/"+name+"/type", kind)
	}
	m.write("sys/class/net/eno1/speed", 25000)
	m.write("sys/class/net/eno1/device/vendor", "")
	m.write("sys/class/net/ib0/device/vendor", "")
	m.write("sys/class/net/bond0/lower_eno1/type", 1)
	m.interfaces(1<<64-10, names...)
	watch := node.NewWatch(roots, 7, time.Now())
	m.interfaces(90, names...)
	var got []string
	for _, device := range watch.Finish("n1", time.Now()).Nodes[0].Devices {
		got = append(got, fmt.Sprintln(device.Name, device.Kind, device.BitsPerSecond, device.Counters[profile.SentBytes], device.Inexact))
	}
	if want := "eno1 ethernet 25000000000 100 []\nib0 ipoib 0 100 []\ntcp tcp 0 0 []\n"; strings.Join(got, "") != want {
		t.Errorf("%q", got)
	}
}

func TestAFailingSourceDisturbsNoOther(t *testing.T) {
	m, roots := newMachine(t)
	m.port("mlx5_0", "InfiniBand", "4: ACTIVE", map[string]any{"port_xmit_data": 1, "port_rcv_data/in-the-way": 1})
	part := node.NewWatch(roots, 7, time.Now()).Finish("n1", time.Now())
	said := fmt.Sprint(reasons.Of(&summary.Report{NotMeasured: part.Gaps}))
	if len(part.Nodes[0].Devices) != 2 || !strings.Contains(said, "port_rcv_data: is a directory") ||
		!strings.Contains(said, "no network interface") {
		t.Errorf("%+v\n%s", part.Nodes[0].Devices, said)
	}
}

// watched describes what a report has of the fabric, and what it says is missing, when the counters go from 1000 to 1500.
func watched(t *testing.T, counters func(m machine, value int)) string {
	m, roots := newMachine(t)
	counters(m, 1000)
	start := time.Unix(1000, 0)
	watch := node.NewWatch(roots, 7, start)
	counters(m, 1500)
	part := watch.Finish("n1", start.Add(time.Microsecond))
	link, err := json.Marshal(summary.Of(part).Nodes[0].Fabric)
	rig.Check(t, err)
	said := string(link)
	for _, gap := range part.Gaps {
		if gap.Reason != reason.NoEthernet {
			said += " " + gap.Code
		}
	}
	return said
}

func TestEachKindOfPort(t *testing.T) {
	const active = "4: ACTIVE"
	driven := func(m machine, device, driver string) {
		m.write("sys/class/infiniband/"+device+"/device/vendor", "")
		_ = os.Symlink("../drivers/"+driver, m.root+"/sys/class/infiniband/"+device+"/device/driver") // it is there the second time
	}
	for name, c := range map[string]struct {
		counters func(machine, int)
		want     string
	}{
		"renamed InfiniBand": {func(m machine, value int) {
			m.port("ibp3s0", "InfiniBand", active, map[string]any{"port_xmit_data": value, "port_xmit_wait": value})
			driven(m, "ibp3s0", "mlx5_core")
		}, `{"kind":"infiniband","bits_per_second":100000000000,"sent_bytes":2000,"received_bytes":0,` +
			`"transmit_wait":500,"stalled_share":0.32,"errors":0}`},
		"a full counter of stalls": {func(m machine, value int) {
			m.port("mlx5_0", "InfiniBand", active, map[string]any{"port_xmit_data": value, "port_xmit_wait": 1<<32 - 1})
		}, `{"kind":"infiniband","bits_per_second":100000000000,"sent_bytes":2000,"received_bytes":0,"errors":0,"inexact":true}` +
			" transmit_wait_full"},
		"RoCE, which never counts stalls": {func(m machine, value int) {
			m.port("mlx5_0", "Ethernet", active, map[string]any{"port_xmit_data": value, "port_xmit_wait": 0})
		}, `{"kind":"roce","bits_per_second":100000000000,"sent_bytes":2000,"received_bytes":0,"errors":0}`},
		"EFA": {func(m machine, value int) {
			m.port("rdmap0s27", "Unknown", active, map[string]any{
				"../hw_counters/tx_bytes": value, "../hw_counters/rx_bytes": 2 * value, "../hw_counters/rx_drops": value / 500,
			})
			driven(m, "rdmap0s27", "efa")
		}, `{"kind":"efa","bits_per_second":100000000000,"sent_bytes":500,"received_bytes":1000,"errors":1}`},
		"soft RoCE": {func(m machine, value int) {
			m.port("rxe0", "Ethernet", active, map[string]any{"../hw_counters/sent_pkts": value})
		}, "null port_counts_no_bytes"},
		"a port without counters": {func(m machine, _ int) { m.port("siw0", "Ethernet", active, nil) }, "null port_counts_no_bytes"},
		"Slingshot": {func(m machine, value int) {
			m.write("sys/class/cxi/cxi0/device/net/hsn0/speed", 200000)
			m.write("sys/class/cxi/cxi0/device/telemetry/hni_sts_tx_ok_octets", fmt.Sprint(value, "@1795739423.667124381"))
			m.write("sys/class/cxi/cxi0/device/telemetry/hni_sts_rx_ok_octets", fmt.Sprint(3*value, "@1795739423.667124381"))
		}, `{"kind":"slingshot","bits_per_second":200000000000,"sent_bytes":500,"received_bytes":1500,"errors":0}`},
		"none": {func(machine, int) {}, "null no_fabric"},
	} {
		if got := watched(t, c.counters); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
