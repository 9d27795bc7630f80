package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"

	"github.com/prometheus/procfs/sysfs"

	"commprof/profile"
)

// infiniBand reads the ports of InfiniBand, Omni-Path and RoCE adapters.
func (s Roots) infiniBand() ([]reading, error) {
	root, err := sysfs.NewFS(s.Sys)
	if err != nil {
		return nil, err
	}
	names, err := root.InfiniBandClassDevices()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var readings []reading
	for _, name := range names {
		device, deviceErr := root.InfiniBandDevice(name)
		if err = cmp.Or(err, deviceErr); deviceErr != nil {
			continue
		}
		for _, port := range device.Ports {
			readings = append(readings, reading{
				name: fmt.Sprintf("%s/%d", name, port.Port), kind: portKind(port), bitsPerSecond: 8 * port.Rate,
				down: port.State != "ACTIVE", counters: portCounters(port.Counters),
			})
		}
	}
	return readings, err
}

func portKind(port sysfs.InfiniBandPort) string {
	switch {
	case port.LinkLayer == "Ethernet":
		return profile.KindRoCE
	case strings.HasPrefix(port.Name, "hfi1") || strings.HasPrefix(port.Name, "opa"):
		return profile.KindOmniPath
	default:
		return profile.KindInfiniBand
	}
}

// portCounters leaves out those that the port lacks. The widths are those of the specification's PortCounters.
func portCounters(port sysfs.InfiniBandCounters) map[string]counter {
	const wordSize = 4 // procfs has turned words into bytes
	counters := map[string]counter{}
	add := func(name string, value *uint64, limit uint64, wraps bool) {
		if value != nil {
			counters[name] = counter{*value, limit, wraps}
		}
	}
	add(profile.SentBytes, cmp.Or(port.LegacyPortXmitData64, port.PortXmitData), wordSize*math.MaxUint32, true)
	add(profile.ReceivedBytes, cmp.Or(port.LegacyPortRcvData64, port.PortRcvData), wordSize*math.MaxUint32, true)
	add(profile.TransmitWait, port.PortXmitWait, math.MaxUint32, true)
	add("symbol_errors", port.SymbolError, math.MaxUint16, false)
	add("receive_errors", port.PortRcvErrors, math.MaxUint16, false)
	add(profile.TransmitDiscards, port.PortXmitDiscards, math.MaxUint16, false)
	add("link_recoveries", port.LinkErrorRecovery, math.MaxUint8, false)
	add(profile.LinkDowns, port.LinkDowned, math.MaxUint8, false)
	add("link_integrity_errors", port.LocalLinkIntegrityErrors, 15, false)
	add("buffer_overruns", port.ExcessiveBufferOverrunErrors, 15, false)
	return counters
}
