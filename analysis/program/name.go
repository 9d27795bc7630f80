package program

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"commprof/profile"
	"commprof/profile/withhold"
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
	if script := withhold.Script(world.Command); script != "" {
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
