package symbols

import (
	"bytes"
	"debug/elf"
	"io"

	"github.com/klauspost/compress/s2"
)

// packed is a section that a helper keeps after it has closed the file. It is compressed in blocks that can be read one at a time,
// as the names of a large C++ library alone would take a good part of the collector's memory.
type packed struct {
	blocks [][]byte
	weight int
}

const blockSize = 4 << 10

// pack keeps as much as can be read.
func pack(section *elf.Section) (p packed) {
	plain, scratch := make([]byte, blockSize), make([]byte, s2.MaxEncodedLen(blockSize))
	for content := section.Open(); ; {
		length, err := io.ReadFull(content, plain)
		block := bytes.Clone(s2.Encode(scratch, plain[:length]))
		if p.blocks, p.weight = append(p.blocks, block), p.weight+len(block); err != nil {
			return p
		}
	}
}

// unpack returns the blocks from first up to end.
func (p packed) unpack(first, end int) []byte {
	end = min(end, len(p.blocks))
	plain := make([]byte, 0, max(0, end-first)*blockSize)
	for i := first; i < end; i++ {
		block, _ := s2.Decode(plain[len(plain):cap(plain)], p.blocks[i]) // it decodes in place what pack encoded
		plain = plain[:len(plain)+len(block)]
	}
	return plain
}

func (p packed) whole() []byte { return p.unpack(0, len(p.blocks)) }

// text returns the string at an offset, or its start if it is longer than any symbol should be.
func (p packed) text(offset uint32) string {
	const mostBlocks = 8
	var text []byte
	for count, isEnded := 1, false; count <= mostBlocks && !isEnded; count *= 2 {
		plain := p.unpack(int(offset/blockSize), int(offset/blockSize)+count)
		text, _, isEnded = bytes.Cut(plain[min(int(offset%blockSize), len(plain)):], []byte{0})
	}
	return string(text)
}
