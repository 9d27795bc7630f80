package symbols

import (
	"commprof/collector/unwind"
	"commprof/profile"
)

// request is one of a Reader's questions to its helper. It and its reply are each a line of JSON.
type request struct {
	Verb      verb     `json:"v"`
	Identity  identity `json:"i,omitzero"`
	File      Mapped   `json:"f,omitzero"`
	Path      []byte   `json:"p,omitempty"` // the file's, which need not be UTF-8
	Offsets   []uint64 `json:"o,omitempty"`
	Addresses []uint64 `json:"a,omitempty"`
}

type verb int

const (
	toOpen   verb = iota // a File
	toLocate             // Offsets in the file with an Identity
	toName               // Addresses in it, for which the File may be read again
)

type reply struct {
	Failure   string `json:"e,omitempty"`
	IsUnknown bool   `json:"u,omitempty"` // the helper is new, or has had to forget the file, which must be opened again

	Identity identity       `json:"i,omitzero"`
	Module   profile.Module `json:"m,omitzero"`
	Python   *PythonSymbols `json:"y,omitempty"`

	Spots []spot `json:"s,omitempty"`

	// Each of the first so many addresses has the number of its calls, and then callWords for each.
	Calls []uint32 `json:"c,omitempty"`
	Texts []string `json:"t,omitempty"`
}

// callWords are the indexes in Texts of a call's function and file, its line, and 1 if it is an OpenMP region's body.
const callWords = 4

// spot is the helper's side of a Location.
type spot struct {
	Address  uint64             `json:"a,omitempty"`
	Start    uint64             `json:"b,omitempty"`
	Symbol   string             `json:"s,omitempty"`
	Function string             `json:"f,omitempty"`
	Parallel bool               `json:"p,omitempty"`
	Kind     profile.ModuleKind `json:"k,omitempty"` // of a library that is linked into the file
	Library  string             `json:"l,omitempty"`
	Rule     unwind.Rule        `json:"r,omitzero"`
}

// Bounds on a reply.
const (
	shortReplyLimit = 32 << 10
	namesReplyLimit = 4 << 20
	mostOffsets     = 128
	mostAddresses   = 1 << 14
)
