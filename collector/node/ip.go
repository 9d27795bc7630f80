package node

import (
	"errors"
	"math"
	"os"
	"path/filepath"

	"github.com/prometheus/procfs"
	"github.com/prometheus/procfs/sysfs"

	"commprof/profile"
)

// ethernet reads the interfaces that IP traffic leaves by.
type ethernet struct {
	Roots
	ports map[string]reading // chosen at the first reading
}

func (s *ethernet) read() ([]reading, error) {
	root, err := procfs.NewFS(s.Proc)
	if err != nil {
		return nil, err
	}
	lines, err := root.NetDev()
	if err != nil {
		return nil, err
	}
	if s.ports == nil {
		if s.ports, err = s.choosePorts(lines); err != nil {
			return nil, err
		}
	}
	var readings []reading
	for name, line := range lines {
		if port, chosen := s.ports[name]; chosen {
			// Some drivers count in 32 bits.
			of := func(value uint64) counter { return counter{value, math.MaxUint32, true} }
			port.counters = map[string]counter{
				profile.SentBytes: of(line.TxBytes), profile.ReceivedBytes: of(line.RxBytes),
				"transmit_errors": of(line.TxErrors), "receive_errors": of(line.RxErrors), "transmit_drops": of(line.TxDropped),
			}
			readings = append(readings, port)
		}
	}
	return readings, nil
}

// choosePorts counts each byte once. It takes the hardware's interfaces, and not the bonds, bridges and VLANs above
// them. A container has no hardware, so there it takes those that stand on no other.
func (s *ethernet) choosePorts(lines procfs.NetDev) (map[string]reading, error) {
	kinds := map[int64]string{1: profile.KindEthernet, 32: profile.KindIPoIB} // ARPHRD_ETHER and ARPHRD_INFINIBAND
	root, err := sysfs.NewFS(s.Sys)
	if err != nil {
		return nil, err
	}
	hardware, lowest := map[string]reading{}, map[string]reading{}
	for name := range lines {
		class, err := root.NetClassByIface(name)
		if err != nil || class.Type == nil || kinds[*class.Type] == "" || class.OperState == "down" {
			continue
		}
		port := reading{Device: profile.Device{Name: name, Kind: kinds[*class.Type]}}
		if class.Speed != nil && *class.Speed > 0 {
			port.BitsPerSecond = uint64(*class.Speed) * 1e6
		}
		folder := filepath.Join(s.Sys, "class", "net", name)
		if _, err := os.Stat(filepath.Join(folder, "device")); err == nil {
			hardware[name] = port
		} else if below, _ := filepath.Glob(filepath.Join(folder, "lower_*")); len(below) == 0 {
			lowest[name] = port
		}
	}
	if len(hardware) > 0 {
		return hardware, nil
	}
	return lowest, nil
}

// tcp reads the segments and retransmissions of the node's whole stack.
func (s Roots) tcp() ([]reading, error) {
	root, err := procfs.NewFS(s.Proc)
	if err != nil {
		return nil, err
	}
	self, err := root.Self()
	if err != nil {
		return nil, err
	}
	counts, err := self.Snmp()
	if errors.Is(err, os.ErrNotExist) || err == nil && (counts.OutSegs == nil || counts.RetransSegs == nil) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return []reading{{Device: profile.Device{Name: "tcp", Kind: profile.KindTCP}, counters: map[string]counter{
		profile.SentSegments:          {uint64(*counts.OutSegs), math.MaxUint32, true},
		profile.RetransmittedSegments: {uint64(*counts.RetransSegs), math.MaxUint32, true},
	}}}, nil
}
