package typeset

import (
	"slices"
	"strings"

	"github.com/go-text/typesetting/bidi"
	classes "golang.org/x/text/unicode/bidi"
)

// span is a part of a line that is read in one direction.
type span struct {
	start, end  int
	rightToLeft bool
}

// spansOf orders a line by Unicode's bidirectional algorithm, from left to right. The line itself runs that way, as reports are in English.
func spansOf(line []rune) (spans []span) {
	var turned []span // right-to-left text and the numbers in it, which go in the opposite order
	runs := new(bidi.Paragraph).Segment(withClausesApart(line), bidi.LeftToRight)
	for i := range runs.NumRuns() {
		run := runs.Run(i)
		if !run.IsLeftToRight() {
			turned = append(turned, span{run.Start, run.End, true})
			continue
		}
		// The library joins such a number to the left-to-right text beside it.
		start, end := run.Start, run.End
		if run.Level > 0 {
			start += numberLength(line[start:end])
		}
		for end > start && classOf(line[end-1]) == classes.AN {
			end--
		}
		turned = append(turned, span{start: run.Start, end: start})
		if start < end {
			slices.Reverse(turned)
			spans, turned = append(append(spans, turned...), span{start: start, end: end}), nil
		}
		turned = append(turned, span{start: end, end: run.End})
	}
	slices.Reverse(turned)
	return append(spans, turned...)
}

// withClausesApart keeps a right-to-left name from drawing in the report's next figure, as in "NAME: 16 CPUs".
func withClausesApart(line []rune) []rune {
	const leftToRightMark = '\u200e'
	line = slices.Clone(line)
	for i := 1; i < len(line)-1; i++ {
		if line[i] == ' ' && strings.ContainsRune(",:;.", line[i-1]) && classOf(line[i+1]) == classes.EN {
			line[i] = leftToRightMark
		}
	}
	return line
}

func classOf(r rune) classes.Class {
	properties, _ := classes.LookupRune(r)
	return properties.Class()
}

// numberLength is that of the number with which a text starts, such as 1,024.5%.
func numberLength(text []rune) (length int) {
	for i, r := range text {
		switch class := classOf(r); {
		case class == classes.EN || class == classes.AN || class == classes.ET || class == classes.NSM:
			length = i + 1
		case i > length || class != classes.CS && class != classes.ES:
			return length
		}
	}
	return length
}

// mirrored is punctuation as it stands within right-to-left text.
func mirrored(text string) string {
	return strings.NewReplacer("<", ">", ">", "<", "«", "»", "»", "«").Replace(classes.ReverseString(text))
}
