// Package options parses the OPTIONS of --profile-comm=OPTIONS and of commprof run --with.
package options

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// ItemPattern matches one item of the comma list. It is a POSIX extended
// expression because the plugin's C front checks submissions with it too.
const ItemPattern = `^(off|nomail|trace|nopapi|nompit|` +
	`size=0*([1-9][0-9]{0,30}([.][0-9]*)?|[.]0{0,30}[1-9][0-9]*)([eE][+-]?[0-9]{1,2})?|` +
	`papi=[A-Za-z0-9_:.=-]+([+][A-Za-z0-9_:.=-]+)*)$`

// Valid lists the items for help and error messages.
const Valid = "off, nomail, trace, papi=EV+EV, nopapi, nompit, size=N"

// MaxLength bounds the whole list, for the C front's buffer.
const MaxLength = 1024

// Options is a parsed list.
type Options struct {
	Off        bool     `json:"off,omitempty"`
	NoMail     bool     `json:"nomail,omitempty"`
	Trace      bool     `json:"trace,omitempty"`
	NoPAPI     bool     `json:"nopapi,omitempty"`
	NoMPIT     bool     `json:"nompit,omitempty"`
	PAPIEvents []string `json:"papi,omitempty"`
	Size       float64  `json:"size,omitempty"` // of the problem, in the user's own unit; 0 if not given
}

// Parse reads a comma list. Empty items are ignored.
func Parse(list string) (Options, error) {
	var parsed Options
	if len(list) > MaxLength {
		return parsed, fmt.Errorf("the options are longer than %d characters", MaxLength)
	}
	valid := regexp.MustCompile(ItemPattern)
	flags := map[string]*bool{
		"off": &parsed.Off, "nomail": &parsed.NoMail, "trace": &parsed.Trace,
		"nopapi": &parsed.NoPAPI, "nompit": &parsed.NoMPIT,
	}
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		if !valid.MatchString(item) {
			return Options{}, fmt.Errorf("unknown option %q; the options are %s", item, Valid)
		}
		if events, isPAPI := strings.CutPrefix(item, "papi="); isPAPI {
			parsed.PAPIEvents = append(parsed.PAPIEvents, strings.Split(events, "+")...)
		} else if size, isSize := strings.CutPrefix(item, "size="); isSize {
			parsed.Size, _ = strconv.ParseFloat(size, 64) // the pattern lets only numbers above 0 through
		} else {
			*flags[item] = true
		}
	}
	return parsed, nil
}
