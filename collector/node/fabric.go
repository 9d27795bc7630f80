package node

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"commprof/profile"
)

// fabric reads the ports that carry MPI without the IP stack.
type fabric struct {
	Roots
	ports []port // chosen at the first reading
}

type port struct {
	profile.Device
	folder string
	files  []counterFile // one for each counter that the port has
}

// counterFile is where some kind of port keeps a counter, below the port's folder.
type counterFile struct {
	counter, path string
	unit          uint64 // of the counter, in one of the file
	limit         uint64
	wraps         bool
}

// counterFiles has each counter's best file first. The narrow widths are those of InfiniBand's PortCounters.
func counterFiles() []counterFile {
	const word, wide = 4, math.MaxUint64
	return []counterFile{
		{profile.SentBytes, "counters_ext/port_xmit_data_64", word, wide, true},
		{profile.ReceivedBytes, "counters_ext/port_rcv_data_64", word, wide, true},
		{profile.SentBytes, "counters/port_xmit_data", word, word * math.MaxUint32, true},
		{profile.ReceivedBytes, "counters/port_rcv_data", word, word * math.MaxUint32, true},
		{profile.TransmitWait, "counters/port_xmit_wait", 1, math.MaxUint32, true},
		{"symbol_errors", "counters/symbol_error", 1, math.MaxUint16, false},
		{"receive_errors", "counters/port_rcv_errors", 1, math.MaxUint16, false},
		{profile.TransmitDiscards, "counters/port_xmit_discards", 1, math.MaxUint16, false},
		{"link_recoveries", "counters/link_error_recovery", 1, math.MaxUint8, false},
		{profile.LinkDowns, "counters/link_downed", 1, math.MaxUint8, false},
		{"link_integrity_errors", "counters/local_link_integrity_errors", 1, 15, false},
		{"buffer_overruns", "counters/excessive_buffer_overrun_errors", 1, 15, false},
		// EFA
		{profile.SentBytes, "hw_counters/tx_bytes", 1, wide, true},
		{profile.ReceivedBytes, "hw_counters/rx_bytes", 1, wide, true},
		{profile.ReceiveDrops, "hw_counters/rx_drops", 1, wide, true},
		// Soft RoCE
		{profile.SentPackets, "hw_counters/sent_pkts", 1, wide, true},
		{profile.ReceivedPackets, "hw_counters/rcvd_pkts", 1, wide, true},
		{profile.LinkDowns, "hw_counters/link_downed", 1, wide, true},
		// Slingshot
		{profile.SentBytes, "telemetry/hni_sts_tx_ok_octets", 1, wide, true},
		{profile.ReceivedBytes, "telemetry/hni_sts_rx_ok_octets", 1, wide, true},
		{"uncorrected_codewords", "telemetry/hni_pcs_uncorrected_cw", 1, wide, true},
	}
}

func (f *fabric) read() (readings []reading, err error) {
	if f.ports == nil {
		f.ports = slices.Concat([]port{}, f.rdmaPorts(), f.slingshotPorts())
	}
	for _, p := range f.ports {
		state := attribute(p.folder, "state")
		r := reading{Device: p.Device, down: state != "" && !strings.HasSuffix(state, " ACTIVE"), counters: map[string]counter{}}
		for _, file := range p.files {
			value, readErr := readCount(filepath.Join(p.folder, file.path))
			if err = cmp.Or(err, readErr); readErr == nil {
				r.counters[file.counter] = counter{value * file.unit, file.limit, file.wraps}
			}
		}
		readings = append(readings, r)
	}
	return readings, err
}

// rdmaPorts go by their drivers, as udev may have renamed them.
func (f *fabric) rdmaPorts() (ports []port) {
	folders, _ := filepath.Glob(filepath.Join(f.Sys, "class/infiniband/*/ports/*"))
	for _, folder := range folders {
		adapter := filepath.Dir(filepath.Dir(folder))
		device := profile.Device{Name: filepath.Base(adapter) + "/" + filepath.Base(folder), Kind: profile.KindInfiniBand}
		if driver, err := os.Readlink(filepath.Join(adapter, "device/driver")); err == nil {
			device.Driver = filepath.Base(driver)
		}
		switch {
		case device.IsMadeBy("efa"):
			device.Kind = profile.KindEFA
		case device.IsMadeBy("hfi1"), device.IsMadeBy("opa"):
			device.Kind = profile.KindOmniPath
		case attribute(folder, "link_layer") == "Ethernet":
			device.Kind = profile.KindRoCE
		}
		device.BitsPerSecond = scaled(attribute(folder, "rate"), 1e9) // "100 Gb/sec (4X EDR)"
		ports = append(ports, newPort(device, folder))
	}
	return ports
}

func (f *fabric) slingshotPorts() (ports []port) {
	folders, _ := filepath.Glob(filepath.Join(f.Sys, "class/cxi/*/device"))
	for _, folder := range folders {
		device := profile.Device{Name: filepath.Base(filepath.Dir(folder)), Kind: profile.KindSlingshot}
		if interfaces, _ := filepath.Glob(filepath.Join(folder, "net/*")); len(interfaces) > 0 {
			device.BitsPerSecond = scaled(attribute(interfaces[0], "speed"), 1e6)
		}
		ports = append(ports, newPort(device, folder))
	}
	return ports
}

// newPort leaves out the transmit wait where the length of a tick is unknown. Such ports mostly show a 0 that never changes.
func newPort(device profile.Device, folder string) port {
	p := port{Device: device, folder: folder}
	for _, file := range counterFiles() {
		found := slices.ContainsFunc(p.files, func(better counterFile) bool { return better.counter == file.counter })
		if found || file.counter == profile.TransmitWait && device.TickBytes() == 0 {
			continue
		}
		// A driver that lacks a counter may keep its file, and answer "N/A" or EINVAL. Any other failure is told at each reading.
		_, err := readCount(filepath.Join(folder, file.path))
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, strconv.ErrSyntax) && !errors.Is(err, syscall.EINVAL) {
			p.files = append(p.files, file)
		}
	}
	return p
}

// readCount passes over the time that Slingshot adds, as in "1024@1795739423.667".
func readCount(path string) (uint64, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	count, _, _ := strings.Cut(strings.TrimSpace(string(content)), "@")
	return strconv.ParseUint(count, 10, 64)
}

// attribute is empty if the kernel does not say.
func attribute(folder, name string) string {
	content, _ := os.ReadFile(filepath.Join(folder, name))
	return strings.TrimSpace(string(content))
}

// scaled is 0 unless the text starts with a number above 0.
func scaled(text string, unit float64) uint64 {
	number, _, _ := strings.Cut(text, " ")
	value, _ := strconv.ParseFloat(number, 64)
	return uint64(max(0, value*unit))
}
