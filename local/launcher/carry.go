package launcher

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const mcaPrefix = "OMPI_MCA_"

// Site is what decides how a launcher passes variables on.
type Site struct {
	Getenv     func(string) string
	OpenMPI    bool // its mpirun gives other nodes only its own variables
	OtherNodes bool
}

// Carrying returns the line that gets exported variables to every rank. That is the same line, unless it sets
// one of them itself, which would win, or its launcher would keep one back.
func (l Line) Carrying(variables map[string]string, site Site) Line {
	line, names := slices.Clone(l), slices.Sorted(maps.Keys(variables))
	for _, name := range names {
		line.replace(name, variables[name])
	}
	at := slices.IndexFunc(line, Is)
	switch {
	case at < 0 || len(names) == 0:
		return line
	case strings.HasPrefix(filepath.Base(line[at]), "srun"):
		return line.exporting(at, names, site.Getenv)
	case site.OpenMPI && site.OtherNodes:
		return line.forwarding(at, slices.DeleteFunc(names, func(name string) bool {
			return strings.HasPrefix(name, mcaPrefix)
		}), site.Getenv)
	case slices.ContainsFunc(line, func(word string) bool { return matches(`^--?g?env(none|list)(=|$)`, word) }):
		for _, name := range slices.Backward(names) {
			if line.placeOfValue(name) < 0 {
				line = slices.Insert(line, at+1, "-genv", name, variables[name])
			}
		}
	}
	return line
}

// replace changes NAME=VALUE, as after env or -x, and NAME VALUE, as after --mca or -genv.
func (l Line) replace(name, value string) {
	for i, word := range l {
		if strings.HasPrefix(word, name+"=") {
			l[i] = name + "=" + value
		} else if l[i:].placeOfValue(name) == 2 {
			l[i+2] = value
		}
	}
}

func (l Line) placeOfValue(name string) int {
	for i := 2; i < len(l); i++ {
		if (l[i-1] == name || mcaPrefix+l[i-1] == name) && matches(takesTwo, l[i-2]) {
			return i
		}
	}
	return -1
}

// exporting mends srun's --export, which sbatch --export=NONE also sets for its steps.
func (l Line) exporting(srun int, names []string, getenv func(string) string) Line {
	at, option, list := -1, "--export=", cmp.Or(getenv("SRUN_EXPORT_ENV"), getenv("SLURM_EXPORT_ENV"), "ALL")
	end := len(l)
	if places := l.programs(); places != nil {
		end = places[0]
	}
	for i := srun + 1; i < end; i++ {
		if value, found := strings.CutPrefix(l[i], "--export="); found {
			at, option, list = i, "--export=", value
		} else if l[i-1] == "--export" {
			at, option, list = i, "", l[i]
		}
	}
	items := slices.DeleteFunc(strings.Split(list, ","), func(item string) bool {
		name, _, _ := strings.Cut(item, "=")
		return slices.Contains(names, name) || strings.EqualFold(item, "NONE")
	})
	if !slices.ContainsFunc(items, func(item string) bool { return strings.EqualFold(item, "ALL") }) {
		items = append(items, names...)
	}
	if mended := strings.Join(items, ","); mended != list && at < 0 {
		return slices.Insert(l, srun+1, option+mended)
	} else if mended != list {
		l[at] = option + mended
	}
	return l
}

// forwarding adds -x for each program. Open MPI 4 refuses that beside a list of variables, so then the list grows.
func (l Line) forwarding(mpirun int, names []string, getenv func(string) string) Line {
	const list = "mca_base_env_list"
	if len(names) == 0 {
		return l
	}
	if at := l.placeOfValue(mcaPrefix + list); at >= 0 {
		l[at] += ";" + strings.Join(names, ";")
		return l
	}
	if before := getenv(mcaPrefix + list); before != "" {
		return slices.Insert(l, mpirun+1, "--mca", list, before+";"+strings.Join(names, ";"))
	}
	var options []string
	for _, name := range names {
		if !slices.ContainsFunc(l, func(word string) bool { return word == name || strings.HasPrefix(word, name+"=") }) {
			options = append(options, "-x", name)
		}
	}
	for at := len(l) - 1; at >= mpirun; at-- {
		if at == mpirun || l[at] == ":" {
			l = slices.Insert(l, at+1, options...)
		}
	}
	return l
}
