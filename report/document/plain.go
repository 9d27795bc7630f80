package document

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain makes users' text safe to show: valid, on one line, free of terminal escapes and
// direction overrides, and no longer than the limit. All of it enters a document through here, or Verbatim.
func Plain(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return harmless(r)
	}, text)
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return string(runes)
}

// Verbatim keeps the lines of a text and their spaces, so that they can be copied.
func Verbatim(text string) []string {
	var lines []string
	for line := range strings.Lines(strings.Trim(text, "\n")) {
		lines = append(lines, strings.Map(func(r rune) rune {
			if r == '\t' {
				return r
			}
			return harmless(r)
		}, strings.TrimRight(line, "\r\n")))
	}
	return lines
}

func harmless(r rune) rune {
	if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
		return unicode.ReplacementChar
	}
	return r
}

// Name makes a user's text safe to show.
func Name(text string) string { return Plain(text, CommandLength) }

// Sentence is Name for a longer text.
func Sentence(text string) string { return Plain(text, SentenceLength) }

// Whole is Name for a file that a program reads, where nothing may be cut.
func Whole(text string) string { return Plain(text, len(text)*utf8.UTFMax) }

// Capitalised starts a text with a capital.
func Capitalised(text string) string {
	for _, r := range text {
		return string(unicode.ToUpper(r)) + text[utf8.RuneLen(r):]
	}
	return ""
}

// Joined leaves out the empty parts.
func Joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// Limits for Plain.
const (
	NameLength     = 60
	CommandLength  = 200
	SentenceLength = 800
)

// OnlyIf gives an empty text otherwise, which Joined and the back ends leave out.
func OnlyIf(wanted bool, text string) string {
	if wanted {
		return text
	}
	return ""
}

// Pick chooses the word that goes with a count.
func Pick(count int, one, several string) string {
	if count == 1 {
		return one
	}
	return several
}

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
