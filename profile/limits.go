package profile

import (
	"bytes"
	"errors"
	"fmt"
	"unsafe"
)

// The most bytes that a whole profile and one node's part may have, as they are stored, and that one program's traces may add to each.
const (
	MostBytes          = 1 << 30
	MostPartBytes      = 64 << 20
	MostTraceBytes     = 1 << 30
	MostPartTraceBytes = 192 << 20
)

const mostTraces = 1 << 21

// IsMostlyUnmeasured is the limit on work that takes time and memory by a world's size, which one forged rank can give as millions.
func IsMostlyUnmeasured(size, measured int) bool { return size > 8192+16*measured }

// ErrTooLarge marks input that is past a limit.
var ErrTooLarge = errors.New("the profile is too large")

// limits are in bytes. Memory is for the JSON and what it becomes together.
type limits struct{ stored, memory int64 }

const mostMemory, mostPartMemory = 4 << 30, 512 << 20

// Measurements pack about tenfold, and made-up ones some hundredfold. What packs far better is a bomb, and is not read to its end.
const (
	mostPacking    = 2000
	alwaysUnpacked = 32 << 20
)

// scales weigh JSON as it streams past, before any of it is kept.
// Its length alone says little: "{}," is 3 bytes, and a Rank a hundred times that.
type scales struct {
	most         limits
	packed       *bytes.Buffer // what has been read so far
	text, memory int64

	open              []container
	inString, escaped bool
	key               []byte // the start of the latest string
}

// container has the weight of each item of an array or object.
type container struct {
	item   int64
	series bool
}

const (
	largestItem = int64(max(unsafe.Sizeof(Rank{}), unsafe.Sizeof(World{}), unsafe.Sizeof(Cell{})))
	mapEntry    = 64
	deepest     = 32
)

func (s *scales) Write(data []byte) (int, error) {
	switch err := s.add(data); {
	case err != nil:
		return 0, err
	case s.text > alwaysUnpacked+mostPacking*int64(s.packed.Len()):
		return 0, fmt.Errorf("%w: it unpacks to over %d times its size, as no measurements do", ErrTooLarge, mostPacking)
	case s.text+s.memory > s.most.memory:
		return 0, fmt.Errorf("%w: it would take over %d MiB of memory", ErrTooLarge, s.most.memory>>20)
	}
	return len(data), nil
}

func (s *scales) add(data []byte) error {
	for _, b := range data {
		switch {
		case s.escaped:
			s.escaped = false
		case s.inString && b == '"':
			s.inString = false
		case s.inString:
			if s.escaped = b == '\\'; len(s.key) < 8 {
				s.key = append(s.key, b)
			}
		case b == '"':
			s.inString, s.key = true, s.key[:0]
		case b == '[' || b == '{':
			if len(s.open) == deepest {
				return errors.New("it is nested too deeply")
			}
			s.open = append(s.open, s.opened(b == '['))
			s.memory += s.open[len(s.open)-1].item
		case len(s.open) == 0:
		case b == ',':
			s.memory += s.open[len(s.open)-1].item
		case b == ']' || b == '}':
			s.open = s.open[:len(s.open)-1]
		}
	}
	s.text += int64(len(data))
	return nil
}

// opened knows the lists that are long and light. Any other item counts as the heaviest there is.
func (s *scales) opened(isArray bool) container {
	var outer container
	if len(s.open) > 0 {
		outer = s.open[len(s.open)-1]
	}
	const peer, call = int64(unsafe.Sizeof(Peer{})), int64(unsafe.Sizeof(CallTotal{}))
	switch {
	case !isArray && (outer.item == peer || outer.item == call):
		return container{} // its fields are in its own weight
	case !isArray:
		return container{mapEntry, string(s.key) == "series" && outer.item == mapEntry}
	case outer.series:
		return container{item: 4}
	case string(s.key) == "peers":
		return container{item: peer}
	case string(s.key) == "calls":
		return container{item: call}
	default:
		return container{item: largestItem}
	}
}
