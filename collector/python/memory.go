package python

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

const (
	wordSize      = 8
	pageSize      = 4096 // or a multiple
	mostBytesRead = 2 << 20
)

var errTooLarge = errors.New("the Python stack is too large to read")

// memory is a process's. Its allowance bounds the work of one call of Stack, whatever the process holds.
type memory struct {
	process   io.ReaderAt
	allowance int
	buffer    [2 * pageSize]byte
}

// read's result is good until the next read.
func (m *memory) read(address, size uint64) (record, error) {
	if address < pageSize || address > math.MaxInt64-mostBytesRead {
		return nil, errTorn
	}
	if size > mostBytesRead || m.allowance <= 0 {
		return nil, errTooLarge
	}
	m.allowance -= max(int(size), pageSize/8) // a system call costs as much as many bytes
	data := m.buffer[:]
	if size > uint64(len(data)) {
		data = make([]byte, size)
	}
	if count, err := m.process.ReadAt(data[:size], int64(address)); count < int(size) {
		return nil, errors.Join(errTorn, err)
	}
	return data[:size], nil
}

func (m *memory) word(address uint64) (uint64, error) {
	data, err := m.read(address, wordSize)
	return data.word(0), err
}

// record is the bytes of a C structure. A field beyond its end reads as 0.
type record []byte

func (r record) from(offset uint64) record { return r[min(offset, uint64(len(r))):] }

func (r record) word(offset uint64) uint64 {
	if field := r.from(offset); len(field) >= wordSize {
		return binary.LittleEndian.Uint64(field)
	}
	return 0
}

func (r record) int32(offset uint64) int32 {
	if field := r.from(offset); len(field) >= 4 {
		return int32(binary.LittleEndian.Uint32(field))
	}
	return 0
}

func (r record) byte(offset uint64) byte {
	if field := r.from(offset); len(field) > 0 {
		return field[0]
	}
	return 0
}
