package symbols

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"runtime/debug"
	"slices"

	"golang.org/x/sys/unix"

	"commprof/profile"
)

// Bounds on a resident helper's memory, in bytes.
const (
	mostKept      = 96 << 20
	mostInflated  = 128 << 20 // for a moment, to read one file's compressed debugging information
	residentLimit = 1 << 30   // which only a malformed file makes it reach
	tidyAfter     = 1 << 20   // a file of this weight leaves enough garbage to give back at once
)

// resident is a helper that stays for a job, and answers its Reader.
type resident struct {
	images   map[identity]*image
	requests uint64
	isUntidy bool
}

func reside(requests *json.Decoder, out io.Writer) error {
	_ = unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: residentLimit, Max: residentLimit}) // it may be lower already

	debug.SetGCPercent(25) // most of what is kept has no pointers, so a collection costs little
	r, replies := resident{images: map[identity]*image{}}, json.NewEncoder(out)
	replies.SetEscapeHTML(false)
	for {
		var asked request
		if err := requests.Decode(&asked); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := replies.Encode(r.answer(asked)); err != nil {
			return err
		}
		if r.isUntidy {
			r.isUntidy = false
			debug.FreeOSMemory()
		}
	}
}

func (r *resident) answer(asked request) reply {
	r.requests++
	if asked.File.Path = string(asked.Path); asked.Verb == toOpen {
		return r.open(asked.File)
	}
	known := r.images[asked.Identity]
	if known == nil {
		return reply{IsUnknown: true}
	}
	if known.lastUse = r.requests; asked.Verb == toLocate {
		var got reply
		for _, offset := range asked.Offsets {
			got.Spots = append(got.Spots, known.at(offset))
		}
		return got
	}
	calls, err := known.calls(asked)
	if r.isUntidy = known.hasDebug; err != nil {
		return reply{Failure: profile.DetailOf(err)}
	}
	return known.name(asked.Addresses, calls)
}

func (r *resident) open(file Mapped) reply {
	handle, id, from, err := file.locate()
	if err != nil {
		return reply{Failure: profile.DetailOf(err)}
	}
	defer func() { _ = unix.Close(handle) }()
	known := r.images[id]
	if known == nil {
		known, err = examine(descriptorPath(handle), func(b binary) *image { return b.image(from, file.name(), file.IsProgram) })
		if err != nil {
			return reply{Failure: profile.DetailOf(err)}
		}
		r.images[id], known.lastUse, r.isUntidy = known, r.requests, known.weight+known.debugWeight() > tidyAfter
		r.makeRoom(mostKept)
	}
	return reply{Identity: id, Module: profile.Module{Kind: known.module.Kind, Library: known.module.Library}, Python: known.python}
}

// makeRoom forgets what was used longest ago: first debugging information, which is kept only in case, and then whole files.
func (r *resident) makeRoom(room int) {
	for _, known := range r.images {
		room -= known.weight + known.debugWeight()
	}
	if room >= 0 {
		return
	}
	oldest := slices.SortedFunc(maps.Keys(r.images), func(a, b identity) int {
		return cmp.Compare(r.images[a].lastUse, r.images[b].lastUse)
	})
	for _, id := range oldest {
		if room < 0 {
			room += r.images[id].debugWeight()
			r.images[id].debug = nil
		}
	}
	for _, id := range oldest[:len(oldest)-1] {
		if room < 0 {
			room += r.images[id].weight
			delete(r.images, id)
		}
	}
}

// calls reads the debugging information that was kept, or else the file again, if that is still the same.
func (i *image) calls(asked request) ([][]name, error) {
	if !i.hasDebug {
		return nil, nil
	}
	if i.debug != nil {
		sections := map[string][]byte{}
		for name, section := range i.debug {
			sections[name] = section.whole()
		}
		return callsIn(sections, asked.Addresses), nil
	}
	handle, id, from, err := asked.File.locate()
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(handle) }()
	if id != asked.Identity {
		return nil, errReplaced
	}
	calls, err := examine(descriptorPath(handle), func(b binary) [][]name {
		return b.callsWithSeparate(from, asked.Addresses, mostInflated)
	})
	if err == nil && calls == nil {
		err = errors.New("its debugging information has gone, or is too large")
	}
	return calls, err
}

// name answers for as many of the addresses as are sure to fit in a reply.
func (i *image) name(addresses []uint64, calls [][]name) (got reply) {
	const longestAnswer = mostInlined * 2 * nameLimit * len(`\u0000`)
	room, indexes, readables := namesReplyLimit-2*longestAnswer, map[string]uint32{}, map[string]string{}
	indexOf := func(text string) uint32 {
		if _, isListed := indexes[text]; !isListed {
			quoted, _ := json.Marshal(clip(text))
			indexes[text], got.Texts, room = uint32(len(got.Texts)), append(got.Texts, clip(text)), room-len(quoted)-1
		}
		return indexes[text]
	}
	readableOnce := func(symbol string) string {
		if _, isKnown := readables[symbol]; !isKnown {
			readables[symbol] = readable(symbol)
		}
		return readables[symbol]
	}
	for at := 0; at < len(addresses) && room > 0; at++ {
		if at >= len(calls) || calls[at] == nil {
			got.Calls, room = append(got.Calls, 0), room-len("0,")
			continue
		}
		symbol, _ := i.function(addresses[at])
		found := readableCalls(calls[at], symbol, readableOnce)
		got.Calls, room = append(got.Calls, uint32(len(found))), room-len("32,")-len(found)*len("9999999,9999999,4294967295,1,")
		for _, each := range found {
			got.Calls = append(got.Calls, indexOf(each.Function), indexOf(each.File), uint32(each.Line), 0)
			if each.isParallel {
				got.Calls[len(got.Calls)-1] = 1
			}
		}
	}
	return got
}
