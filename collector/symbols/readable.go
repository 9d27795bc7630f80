package symbols

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

var (
	gnuModule    = regexp.MustCompile(`^__([a-z]\w*?)_MOD_(\w+)$`)
	intelModule  = regexp.MustCompile(`^([a-z][a-z0-9_]*?)_mp_([a-z0-9_]+)_$`)
	flangModule  = regexp.MustCompile(`^_QM([a-z0-9_]+)P([a-z0-9_]+)$`)
	plainFortran = regexp.MustCompile(`^([a-z][a-z0-9_]*[a-z0-9])_$`)
)

// readable turns a C++ or Fortran symbol into the name that its author wrote.
func readable(symbol string) string {
	// What follows is a symbol version, or a compiler's mark on a copy: ".isra.0", "._omp_fn.1".
	if end := strings.IndexAny(symbol, "@."); end > 0 {
		symbol = symbol[:end]
	}
	for _, module := range []*regexp.Regexp{gnuModule, intelModule, flangModule} {
		if match := module.FindStringSubmatch(symbol); match != nil {
			return match[1] + "::" + match[2]
		}
	}
	if symbol == "MAIN__" || symbol == "_QQmain" {
		return "main program"
	}
	return demangle.Filter(plainFortran.ReplaceAllString(symbol, "$1"), demangle.NoParams, demangle.NoTemplateParams)
}
