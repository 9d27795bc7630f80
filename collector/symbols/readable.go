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

	// The bodies of OpenMP's regions: GCC's, LLVM's, Flang's and Intel's newer ones, and then those of Intel's classic compilers.
	outlined        = regexp.MustCompile(`^(.*?)\.(_omp_fn\.|omp_outlined|omp_task_entry|\.omp_par|DIR\.OMP\.PARALLEL)`)
	classicOutlined = regexp.MustCompile(`^L_(.+)_\d+__par_(region|loop|section)\d`)
)

// outlinedFrom tells the body of an OpenMP region. It returns the symbol of the function that has the region, if the name says.
func outlinedFrom(symbol string) (function string, isOutlined bool) {
	if !strings.Contains(symbol, ".") && !strings.HasPrefix(symbol, "L_") {
		return symbol, false
	}
	for _, form := range []*regexp.Regexp{outlined, classicOutlined} {
		if match := form.FindStringSubmatch(symbol); match != nil {
			return match[1], true
		}
	}
	return symbol, false
}

// readable turns a C++ or Fortran symbol into the name that its author wrote.
func readable(symbol string) string {
	symbol, _ = outlinedFrom(symbol)
	// What follows is a symbol version, or a compiler's mark on a copy: ".isra.0", ".cold".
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
	const lengthBits = 10 // a short symbol can stand for an endless name
	symbol = plainFortran.ReplaceAllString(symbol, "$1")
	return demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(lengthBits))
}
