package node

import (
	"errors"
	"math"
	"os"

	"github.com/prometheus/procfs"

	"commprof/profile"
	"commprof/profile/reason"
)

// tcp reads the segments and retransmissions of the node's whole stack.
type tcp struct{ Roots }

func (tcp) absence() reason.Reason { return reason.NoRetransmits }

func (s tcp) read() ([]reading, error) {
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
	return []reading{{name: "tcp", kind: profile.KindTCP, counters: map[string]counter{
		profile.SentSegments:          {uint64(*counts.OutSegs), math.MaxUint32, true},
		profile.RetransmittedSegments: {uint64(*counts.RetransSegs), math.MaxUint32, true},
	}}}, nil
}
