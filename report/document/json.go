package document

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// SafeJSON escapes the controls that encoding/json passes raw and a terminal obeys: DEL, C1 and the direction
// overrides. They occur only within strings, so the value stays the same.
func SafeJSON(encoded []byte) []byte {
	var safe []byte
	for {
		at := bytes.IndexFunc(encoded, func(r rune) bool { return r > '~' && harmless(r) != r })
		if at < 0 {
			break
		}
		r, size := utf8.DecodeRune(encoded[at:])
		safe, encoded = fmt.Appendf(append(safe, encoded[:at]...), `\u%04x`, r), encoded[at+size:]
	}
	if safe == nil {
		return encoded
	}
	return append(safe, encoded...)
}
