package trace

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"
)

const bufferSize = 4096

// input reads numbers through a small buffer. After its first error it gives zeros.
type input struct {
	data   *io.SectionReader
	offset int64 // of what follows the buffer
	buffer []byte
	at     int
	err    error
}

func (in *input) fail(why string) {
	if in.err == nil {
		in.err = errors.New(why)
	}
}

// need makes so many bytes ready, or all that are left.
func (in *input) need(bytes int) {
	if len(in.buffer)-in.at < bytes {
		in.refill()
	}
}

func (in *input) refill() {
	left := in.data.Size() - in.offset
	if left == 0 || in.err != nil {
		return
	}
	if in.buffer == nil {
		in.buffer = make([]byte, 0, min(left, bufferSize))
	}
	kept := copy(in.buffer, in.buffer[in.at:])
	wanted := int(min(left, int64(cap(in.buffer)-kept)))
	got, err := in.data.ReadAt(in.buffer[kept:kept+wanted], in.offset)
	in.buffer, in.at, in.offset = in.buffer[:kept+got], 0, in.offset+int64(got)
	if got < wanted {
		if in.err = err; errors.Is(err, io.EOF) {
			in.err = io.ErrUnexpectedEOF
		}
	}
}

func (in *input) number() uint64 {
	if rest := in.buffer[in.at:]; len(rest) >= 2 {
		if rest[0] < 0x80 {
			in.at++
			return uint64(rest[0])
		}
		if rest[1] < 0x80 {
			in.at += 2
			return uint64(rest[0]&0x7f) | uint64(rest[1])<<7
		}
	}
	number, length := binary.Uvarint(in.buffer[in.at:])
	if length <= 0 {
		in.fail("it is cut short, or a number is too long")
		return 0
	}
	in.at += length
	return number
}

func (in *input) bytes(length int) []byte {
	if len(in.buffer)-in.at < length {
		in.fail("it is cut short")
		return make([]byte, length)
	}
	in.at += length
	return in.buffer[in.at-length : in.at]
}

func (in *input) nextNumber() uint64 {
	in.need(binary.MaxVarintLen64)
	return in.number()
}

func (in *input) nextText() string {
	length := in.nextNumber()
	if length > longestText {
		in.fail("a name is too long")
	}
	if in.err != nil {
		return ""
	}
	in.need(int(length))
	return strings.ToValidUTF8(string(in.bytes(int(length))), "?")
}
