package withhold

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// fileOption is how R is given its script.
const fileOption = "--file="

// interpreter says how to find the script among a command's words.
type interpreter struct {
	program    *regexp.Regexp
	takeValues []string       // options whose value is the next word
	inline     *regexp.Regexp // options that give the code itself
	wrappers   []string       // modules that run the script after them
}

var interpreters = sync.OnceValue(func() []interpreter {
	re := regexp.MustCompile
	return []interpreter{
		{
			program: re(`^(python|pypy)[\d.]*[dmt]?(-mpi)?$`), takeValues: []string{"-W", "-X", "-o", "-s", "-rc", "--rc"},
			inline: re(`^-([A-Za-z]*c|[bBdEiIOPqsSuvx]*c.*)?$`), wrappers: []string{"mpi4py", "mpi4py.run", "mpi4py.futures", "cProfile"},
		},
		{
			program: re(`^julia[\d.-]*$`), takeValues: []string{"-t", "--threads", "-p", "-J", "--sysimage", "-L", "-C"},
			inline: re(`^(-[iq]*[eE]|--eval|--print)`),
		},
		{program: re(`^(R|Rscript)$`), inline: re(`^-e`)},
		{
			program: re(`^(perl|ruby|lua|octave|octave-cli)[\d.-]*$`), takeValues: []string{"-I"},
			inline: re(`^(-[\dacgilnpsStTuUvwWX]*[eE]|--eval)`),
		},
		{program: re(`^java$`), takeValues: []string{"-cp", "-classpath", "--class-path", "-p", "--module-path"}},
	}
})

var scriptEnding = regexp.MustCompile(`\.(py|jl|[Rr]|pl|rb|lua|m|jar)$`)

// script is what an interpreter runs, which is the real program. Its places among a command's words are 0 if it has none.
type script struct {
	name string
	at   int
	code int // the option that gives the code itself
}

// Script returns the file or module that a command's interpreter runs, if it has one that may be shown.
func Script(command string) string {
	if name := scriptIn(strings.Fields(command)).name; programName.MatchString(name) {
		return name
	}
	return ""
}

func scriptIn(words []string) script {
	for _, known := range interpreters() {
		if len(words) > 0 && known.program.MatchString(path.Base(words[0])) {
			return known.script(words)
		}
	}
	return script{}
}

func (i interpreter) script(words []string) (wrapper script) {
	isSure := true // that the next plain word is no option's value, and no argument of a module
	for at := 1; at < len(words); at++ {
		word := words[at]
		if module, joined := strings.CutPrefix(word, "-m"); joined && module != "" && i.wrappers != nil {
			word = module
		}
		switch {
		case word == "-s" && wrapper.at == 0: // Python's own takes no value, and cProfile's does
		case slices.Contains(i.takeValues, word): // before inline, which mpi4py's -rc would match
			at++
		case word == "-" || i.inline != nil && i.inline.MatchString(word):
			return script{code: at}
		case slices.Contains(i.wrappers, word):
			wrapper = script{name: word, at: at}
		case strings.HasPrefix(word, fileOption):
			return script{name: strings.TrimPrefix(word, fileOption), at: at}
		case strings.HasPrefix(word, "-"):
			isSure = isSure && !longOption.MatchString(word) && (i.wrappers == nil || !strings.Contains(word[:len(word)-1], "m"))
		case isSure || scriptEnding.MatchString(word):
			return script{name: word, at: at}
		}
	}
	return wrapper
}
