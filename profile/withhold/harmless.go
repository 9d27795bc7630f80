package withhold

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed harmless.txt
var harmlessText string

// harmless has the patterns of each kind.
var harmless = sync.OnceValue(func() map[string][]string {
	patterns := map[string][]string{}
	for line := range strings.Lines(harmlessText) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
			patterns[words[0]] = append(patterns[words[0]], words[1:]...)
		}
	}
	return patterns
})

func isListed(kind, text string) bool {
	return slices.ContainsFunc(harmless()[kind], func(pattern string) bool {
		matches, _ := path.Match(pattern, text)
		return matches
	})
}

// A number has no more digits than a count is likely to, and may have a unit.
const number = `[-+]?(\d{1,12}(\.\d{0,17})?|\.\d{1,17})([eEdD][-+]?\d{1,3})?([kKmMgGtT]i?[bB]?|[bB%]|[mun]?s|h)?`

var (
	numbers = regexp.MustCompile(`^` + number + `([-,:;x]` + number + `)*$`) // such as 64x64x32 and 0-3,8

	// Names are made of words, which a random token is not.
	longOption   = regexp.MustCompile(`^--[A-Za-z][a-z]*\d{0,2}(([-_.][A-Za-z]?[a-z]*|[A-Z][a-z]{2,})\d{0,2})*$`)
	shortOption  = regexp.MustCompile(`^[-+][A-Za-z]{1,3}$`)
	optionLetter = regexp.MustCompile(`^[-+][A-Za-z]`)
	variableName = regexp.MustCompile(`^[A-Z]+\d?(_[A-Z]+\d?)*$|^OMPI_MCA_[a-z0-9_]+$`)
	inputName    = regexp.MustCompile(`^[a-z]+([_.][a-z]+)*$`)

	// Not a line for a shell, or a list of assignments, that merely starts with a setting.
	oneValue = regexp.MustCompile(`^[\w^,:./-]+$`)

	// A program's name is no assignment, URL or sentence.
	programName = regexp.MustCompile(`^[\pL\pN_./+~,-]+$`)
)

const longestName = 64

func isHarmless(value string) bool {
	return value == "" || numbers.MatchString(value) || isListed("word", value)
}

func isOption(name string) bool {
	// A listed prefix must be followed by words too.
	isWords := len(name) <= longestName && longOption.MatchString("--"+strings.TrimLeft(name, "-"))
	return name == "-" || name == "--" || shortOption.MatchString(name) ||
		isWords && (strings.HasPrefix(name, "--") || isListed("option", name))
}
