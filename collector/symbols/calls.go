package symbols

import (
	"cmp"
	"slices"
)

// mostInlined bounds the calls at one address. The innermost and the outermost are kept.
const mostInlined = 32

// call is a frame as a helper tells it.
type call struct {
	name
	isParallel bool
}

// callsWithSeparate is calls, from the separate file of debugging information if the binary has none of its own.
func (b binary) callsWithSeparate(from origin, addresses []uint64, mostInflated uint64) [][]name {
	calls := b.calls(addresses, mostInflated)
	if calls == nil {
		b.withSeparateDebug(from, func(file binary) { calls = file.calls(addresses, mostInflated) })
	}
	return calls
}

// readableCalls makes frames of what callsIn found for an address, which may be nothing, and the symbol that it lies in.
func readableCalls(found []name, symbol string, readable func(string) string) (calls []call) {
	if len(found) == 0 {
		found = []name{{}}
	}
	for i, each := range found {
		switch isOutermost := i == len(found)-1; {
		case !isOutermost && each.Function == "":
			continue // its name is in a file that is not read, and its line must not be taken for its caller's
		case isOutermost && (each.Function == "" || symbol != "" && !isNamelessRegion(symbol)):
			each.Function = symbol
		}
		_, isParallel := outlinedFrom(each.Function)
		each.Function = readable(each.Function)
		// LLVM inlines a region's body into a shell of the same kind.
		if last := len(calls) - 1; last >= 0 && isParallel && calls[last].isParallel {
			calls[last].Function = cmp.Or(calls[last].Function, each.Function)
			continue
		}
		calls = append(calls, call{each, isParallel})
	}
	if len(calls) > mostInlined {
		calls = slices.Delete(calls, mostInlined/2, len(calls)-mostInlined/2)
	}
	return calls
}

// names gives each address its innermost call.
func (b binary) names(from origin, addresses []uint64) []name {
	functions, calls := b.functions(), b.callsWithSeparate(from, addresses, memoryLimit)
	if b.Section(".symtab") == nil {
		b.withSeparateDebug(from, func(file binary) { functions = file.functionsOr(functions) })
	}
	if calls == nil {
		calls = make([][]name, len(addresses))
	}
	found := make([]name, len(addresses))
	for i, address := range addresses {
		found[i] = readableCalls(calls[i], functions.at(address), readable)[0].name
	}
	return found
}

// functionsOr is for a separate file, which may have no symbols.
func (b binary) functionsOr(others functions) functions {
	if own := b.functions(); len(own.list) > 0 {
		return own
	}
	return others
}
