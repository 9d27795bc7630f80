package program

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"commprof/profile"
)

func shippedApplications() map[string][]string {
	return map[string][]string{
		"ABINIT": {"abinit"}, "Amber": {"pmemd*", "sander*"}, "CP2K": {"cp2k*"}, "GPAW": {"gpaw", "gpaw-python"},
		"GROMACS": {"gmx", "gmx_*", "mdrun", "mdrun_*"}, "HPCG": {"xhpcg*"}, "HPL": {"xhpl*"}, "LAMMPS": {"lmp", "lmp_*", "lammps"},
		"NAMD": {"namd[23]*"}, "NWChem": {"nwchem*"}, "OpenFOAM": {"*foam", "foamrun", "foammultirun", "snappyhexmesh"},
		"Quantum ESPRESSO": {"pw.x", "ph.x", "cp.x", "neb.x"}, "SU2": {"su2_*"}, "VASP": {"vasp", "vasp_*"}, "WRF": {"wrf.exe"},
	}
}

// Application names a run by the site's patterns, else by the shipped ones, else by its script or program.
func Application(world *profile.World, site map[string][]string) string {
	names, file := []string{world.Program}, world.Executable
	if script := scriptOf(world, interpreters()); script != "" {
		names, file = []string{scriptName(script)}, script
	} else if world.Executable != "" {
		names = append(names, path.Base(world.Executable)) // the program may be a link to it
	}
	return cmp.Or(bestMatch(site, names, file), bestMatch(shippedApplications(), names, file), cmp.Or(names...))
}

// bestMatch prefers the longest pattern, as the most specific.
func bestMatch(applications map[string][]string, names []string, file string) (best string) {
	longest := 0
	for application, patterns := range applications {
		for _, pattern := range patterns {
			if (len(pattern) > longest || len(pattern) == longest && application < best) && matches(pattern, names, file) {
				best, longest = application, len(pattern)
			}
		}
	}
	return best
}

// matches holds a pattern with a slash against the file and each folder above it, and any other against the names.
func matches(pattern string, names []string, file string) bool {
	if strings.Contains(pattern, "/") {
		pattern, names = path.Clean(pattern), nil
		for ; len(file) > 1; file = path.Dir(file) {
			names = append(names, file)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
		return matched
	})
}

// scriptName calls a package's __main__.py by its folder.
func scriptName(script string) string {
	if folder, name := path.Split(script); name == "__main__.py" && folder != "" {
		return path.Base(folder)
	}
	return path.Base(script)
}

// interpreter says how to find the script among a command's words.
type interpreter struct {
	program    *regexp.Regexp
	takeValues []string       // options whose value is the next word
	inline     *regexp.Regexp // options that give the code itself
	wrappers   []string       // modules that run the script after them
}

func interpreters() []interpreter {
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
}

// scriptOf returns the script or module that an interpreter runs, if any.
func scriptOf(world *profile.World, interpreters []interpreter) string {
	words := strings.Fields(world.Command)
	if len(words) == 0 {
		return ""
	}
	for _, known := range interpreters {
		if known.program.MatchString(path.Base(words[0])) {
			return known.script(words[1:])
		}
	}
	return ""
}

func (i interpreter) script(arguments []string) string {
	wrapper := ""
	for at := 0; at < len(arguments); at++ {
		word := arguments[at]
		if module, joined := strings.CutPrefix(word, "-m"); joined && module != "" && i.wrappers != nil {
			word = module
		}
		switch {
		case word == "-s" && wrapper == "": // Python's own takes no value, and cProfile's does
		case slices.Contains(i.takeValues, word): // before inline, which mpi4py's -rc would match
			at++
		case i.inline != nil && i.inline.MatchString(word):
			return ""
		case slices.Contains(i.wrappers, word):
			wrapper = word
		case strings.HasPrefix(word, "--file="):
			return strings.TrimPrefix(word, "--file=")
		case !strings.HasPrefix(word, "-"):
			return word
		}
	}
	return wrapper
}
