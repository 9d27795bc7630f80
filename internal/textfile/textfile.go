// Package textfile turns the bytes of a file that a user wrote into text.
package textfile

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader gives UTF-8. A byte order mark, as Windows writes one, selects UTF-8 or UTF-16 and is dropped.
func Reader(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}
