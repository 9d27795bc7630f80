package symbols

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

var (
	compilerClone = regexp.MustCompile(`(\.(part|isra|constprop|cold|lto_priv|_omp_fn|llvm)?\.?\d*)+$`)
	gnuModule     = regexp.MustCompile(`^__([a-z]\w*?)_MOD_(\w+)$`)
	intelModule   = regexp.MustCompile(`^([a-z][a-z0-9_]*?)_mp_([a-z0-9_]+)_$`)
	flangModule   = regexp.MustCompile(`^_QM([a-z0-9_]+)P([a-z0-9_]+)$`)
	plainFortran  = regexp.MustCompile(`^([a-z][a-z0-9_]*[a-z0-9])_$`)
)

// readable turns a C++ or Fortran symbol into the name that its author wrote.
func readable(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, "@")
	symbol = compilerClone.ReplaceAllString(symbol, "")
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
