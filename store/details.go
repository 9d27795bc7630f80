package store

import (
	"encoding/binary"
	"errors"
	"math"

	"commprof/analysis/centre"
	"commprof/analysis/ledger"
)

// A summary reads the details of every job in its period. JSON or gob would take most of its time.
const detailsFormat = 1

// ErrBadRecord marks details that cannot be read.
var ErrBadRecord = errors.New("a job's record is damaged, or from a newer commprof; run `commprof db rebuild`")

func packDetails(d centre.Details) []byte {
	data := []byte{detailsFormat}
	data = packList(data, d.Losses, func(data []byte, loss centre.Loss) []byte {
		return packFloat(packText(data, loss.Finding), loss.CoreSeconds)
	})
	data = packList(data, d.Functions, func(data []byte, f centre.Function) []byte {
		return packFloat(binary.AppendUvarint(packText(data, f.Name), f.Calls), f.Seconds)
	})
	for _, names := range [][]string{d.Libraries, d.Bindings, d.Nodes} {
		data = packList(data, names, packText)
	}
	data = packList(packFlag(data, d.Fabric), d.Troubles, func(data []byte, t centre.Trouble) []byte {
		return binary.AppendUvarint(packFlag(packText(data, t.Node), t.Slow), t.FabricErrors)
	})
	if d.SuspendedSeconds == 0 {
		return data
	}
	// Schemas 9 and 10 kept the ledger here, before the suspension. Its place stays, empty.
	return packFloat(binary.AppendUvarint(packText(packFloat(data, 0), ""), 0), d.SuspendedSeconds)
}

func packList[Item any](data []byte, items []Item, pack func([]byte, Item) []byte) []byte {
	data = binary.AppendUvarint(data, uint64(len(items)))
	for _, item := range items {
		data = pack(data, item)
	}
	return data
}

func packText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

func packFlag(data []byte, set bool) []byte {
	if set {
		return append(data, 1)
	}
	return append(data, 0)
}

func packFloat(data []byte, value float64) []byte {
	return binary.LittleEndian.AppendUint64(data, math.Float64bits(value))
}

func unpackDetails(data string) (centre.Details, error) {
	d, _, err := unpackWithLedger(data)
	return d, err
}

// packedLedger is empty unless the details are whole, and from a schema that kept the ledger in them.
func packedLedger(data string) centre.Ledger {
	if _, spent, err := unpackWithLedger(data); err == nil {
		return centre.LedgerOf(spent)
	}
	return centre.Ledger{}
}

func unpackWithLedger(data string) (d centre.Details, spent ledger.Time, err error) {
	u := &unpacker{rest: data}
	if u.number() != detailsFormat {
		return d, spent, ErrBadRecord
	}
	d.Losses = unpackList(u, func() centre.Loss { return centre.Loss{Finding: u.text(), CoreSeconds: u.float()} })
	d.Functions = unpackList(u, func() centre.Function { return centre.Function{Name: u.text(), Calls: u.number(), Seconds: u.float()} })
	d.Libraries, d.Bindings, d.Nodes = unpackList(u, u.text), unpackList(u, u.text), unpackList(u, u.text)
	d.Fabric = u.number() != 0
	d.Troubles = unpackList(u, func() centre.Trouble {
		return centre.Trouble{Node: u.text(), Slow: u.number() != 0, FabricErrors: u.number()}
	})
	if u.rest != "" {
		spent.CoreSeconds, spent.WaitSource = u.float(), ledger.Source(u.text())
		shares := spent.Shares.All()
		for _, share := range shares[:min(u.length(), len(shares))] {
			*share = u.float()
		}
	}
	if u.rest != "" {
		d.SuspendedSeconds = u.float()
	}
	return d, spent, u.err
}

// unpacker gives zeros from its first error on. Its texts share the memory of the whole.
type unpacker struct {
	rest string
	err  error
}

func unpackList[Item any](u *unpacker, unpack func() Item) []Item {
	length := u.length()
	if length == 0 {
		return nil
	}
	items := make([]Item, length)
	for i := range items {
		items[i] = unpack()
	}
	return items
}

func (u *unpacker) fail() { u.rest, u.err = "", ErrBadRecord }

func (u *unpacker) number() uint64 {
	value, size := binary.Uvarint([]byte(u.rest[:min(len(u.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		u.fail()
		return 0
	}
	u.rest = u.rest[size:]
	return value
}

func (u *unpacker) length() int {
	length := u.number()
	if length > uint64(len(u.rest)) {
		u.fail()
		return 0
	}
	return int(length)
}

func (u *unpacker) text() (text string) {
	length := u.length()
	text, u.rest = u.rest[:length], u.rest[length:]
	return text
}

func (u *unpacker) float() float64 {
	if len(u.rest) < 8 {
		u.fail()
		return 0
	}
	bits := binary.LittleEndian.Uint64([]byte(u.rest[:8]))
	u.rest = u.rest[8:]
	return math.Float64frombits(bits)
}
