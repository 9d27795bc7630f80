package python

import (
	"slices"
	"strings"
)

const mostCharacters = 1024

// readText reads the start of a str.
func (i *Interpreter) readText(address uint64) (string, error) {
	l := i.layout.text
	header, err := i.memory.read(address, l.ascii)
	if err != nil {
		return "", err
	}
	length, state := header.word(l.length), uint64(header.int32(l.state))>>l.kindShift
	width, isCompact, isASCII := state&7, state&8 != 0, state&16 != 0
	if !slices.Contains([]uint64{1, 2, 4}, width) || length > 1<<24 {
		return "", errTorn
	}
	start := address + l.compact
	if !isCompact { // an instance of a subclass
		if start, err = i.memory.word(start); err != nil {
			return "", err
		}
	} else if isASCII {
		start = address + l.ascii
	}
	data, err := i.memory.read(start, (min(length, mostCharacters)+1)*width)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(len(data))
	for unit := range slices.Chunk(data, int(width)) {
		var character rune
		for at, part := range unit {
			character |= rune(part) << (8 * at)
		}
		if isEnd := length == 0; isEnd != (character == 0) || isASCII && character > 127 {
			return "", errTorn
		}
		if length--; character != 0 {
			text.WriteRune(character)
		}
	}
	return text.String(), nil
}

// readBytes reads the start of a bytes object. The result is good until the next read.
func (i *Interpreter) readBytes(address, most uint64) (data record, isWhole bool, err error) {
	size, err := i.memory.word(address + i.layout.object.size)
	if err != nil {
		return nil, false, err
	}
	if size > 1<<31 {
		return nil, false, errTorn
	}
	data, err = i.memory.read(address+i.layout.object.bytes, min(size, most))
	return data, size <= most, err
}
