package trace

// This file is the only definition of a trace's bytes: `make generate` gives its constants to the probe.
//
// A trace is a Prologue, which the collector writes, and then the probe's steps. A step is one action, and the step
// that has a call ends an event. Numbers are varints.
//
//	head        compute<<HeadBits | flags; compute is 0 unless the step has a call
//	slot        if HeadSurprise: slot<<1 | 1 if the step is new
//	mask, delta if the step is new: which fields differ from that slot's, and each difference, signed
//	time        if it has a call
//	polls, time if its kind is KindPolls: their number, and Event.Between
//	peer, tag   four bytes each, little-endian, for whichever is Wildcard
//
// Writer and reader keep the latest Slots new steps, from slot 1 on and round again, and both predict that the last three
// slots are followed by the one that followed them before. So a loop costs only its times.
// The probe goes back to fill in what a wildcard matched, and to set HeadVoid, so the reader never looks ahead.

// Format changes with any change that an older reader would misread.
const Format = 1

// Flags in a step's head.
const (
	HeadSurprise = 1 << iota // the prediction failed
	HeadVoid                 // the action was cancelled, or is a wildcard that has not matched

	HeadBits = 2
)

// A step's fields, in the order of its mask: those that change most come first.
const (
	FieldSent = iota
	FieldPeer
	FieldTag
	FieldRequest
	FieldReceived
	FieldCount // a collective's members, or the consecutive requests that complete
	FieldSite  // an address
	FieldWhat
	FieldComm

	Fields
)

// Bit positions within FieldWhat. Each part ends where the next begins.
const (
	WhatKind      = 0
	WhatMode      = 4
	WhatInter     = 7
	WhatOperation = 8
	WhatCall      = 16
)

// KindPolls is the kind of a step that stands for a run of empty polls.
const KindPolls = 15

// Wildcard is a peer or tag that follows its step.
const Wildcard = -2

// The prediction is kept at history*ContextFactor >> (32-ContextBits), in 32 bits, where history holds the last
// three slots, the latest lowest.
const (
	SlotBits      = 10
	Slots         = 1 << SlotBits
	HistoryMask   = 1<<(3*SlotBits) - 1
	ContextBits   = 11
	ContextFactor = 0x9e3779b1
)

// Limits.
const (
	MostRequests = 1 << 16 // a request's number is less
	LongestStep  = 160     // bytes
)
