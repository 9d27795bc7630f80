package trace

import (
	"encoding/binary"
	"math"
	"strings"
)

// Prologue gives meaning to the numbers in a rank's steps.
type Prologue struct {
	Unit    float64 // of time, in nanoseconds
	Calls   []Call
	Modules []Module
}

// Call names a number in FieldWhat.
type Call struct {
	Number       uint16
	Name, Family string
}

// Module is a loaded file that holds call sites.
type Module struct {
	Base, Start, End uint64
	Path, BuildID    string
}

const (
	unitBits    = 32 // after the point
	mostNames   = 1024
	longestText = 1024
)

// Bytes returns the start of a trace.
func (p *Prologue) Bytes() []byte {
	var out []byte
	put := func(numbers []uint64, texts ...string) {
		for _, number := range numbers {
			out = binary.AppendUvarint(out, number)
		}
		for _, text := range texts {
			out = append(binary.AppendUvarint(out, uint64(len(text))), text...)
		}
	}
	put([]uint64{uint64(math.Round(min(p.Unit, 1e9) * (1 << unitBits))), uint64(len(p.Calls)), uint64(len(p.Modules))})
	for _, call := range p.Calls {
		put([]uint64{uint64(call.Number)}, call.Name, call.Family)
	}
	for _, module := range p.Modules {
		put([]uint64{module.Base, module.Start, module.End}, module.Path, module.BuildID)
	}
	return out
}

func (r *Source) readPrologue() {
	r.unit = r.nextNumber()
	calls, modules := r.nextNumber(), r.nextNumber()
	if calls > mostNames || modules > mostNames {
		r.fail("it names too many calls or files")
		return
	}
	r.calls = make(map[uint16]Call, calls)
	for range calls {
		call := Call{uint16(r.nextNumber()), r.nextText(), r.nextText()}
		if !isName(call.Name) || !isName(call.Family) {
			r.fail("a call has no proper name")
			return
		}
		r.calls[call.Number] = call
	}
	for range modules {
		r.modules = append(r.modules, Module{r.nextNumber(), r.nextNumber(), r.nextNumber(), r.nextText(), r.nextText()})
	}
}

func isName(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}
