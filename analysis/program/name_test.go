package program

import (
	"path"
	"strings"
	"testing"

	"commprof/profile"
)

func TestApplicationNames(t *testing.T) {
	site := map[string][]string{
		"Ocean": {"nemo*", "/opt/ocean/"}, "Ice": {"nemo_ice*"}, "Our VASP": {"vasp_gam"}, "Training": {"/home/*/ml"},
	}
	for command, want := range map[string]string{
		"./a.out 1": "a.out", "lmp_mpi -in x": "LAMMPS", "/sw/simpleFoam -parallel": "OpenFOAM", "vasp_std": "VASP", "vasp_gam": "Our VASP",
		"NEMO.exe": "Ocean", "nemo_ice.exe": "Ice", "/opt/ocean/4.2/bin/model": "Ocean", "/opt/oceanic/model": "model",
		"python3 run.py a.txt": "run.py", "/venv/bin/python3.12 -u -W ignore -s -X dev src/run.py": "run.py",
		"python -m pkg.solve in": "pkg.solve",
		"python3 -mpkg":          "pkg", "python -m mpi4py run.py": "run.py",
		"python -m mpi4py.futures -m pkg": "pkg", "python pkg/__main__.py": "pkg",
		"python -m cProfile -s time -o out run.py": "run.py", "python3 -c import mpi4py": "python3",
		"python3 -uc import x": "python3", "python3": "python3",
		"python3 /home/ada/ml/fit.py": "Training", "python3 /venv/bin/gpaw run": "GPAW", "python nemo.py": "Ocean",
		"julia --project=. -t 4 heat.jl": "heat.jl", "R --no-echo --file=boot.R --args 3": "boot.R", "java -cp lib Main": "Main",
		"pythonic x.py": "pythonic", "python3 -Ic token=1234;run()": "python3", "python3 -cimport secret": "python3", "python -mabc": "abc",
		"python -m mpi4py -rc threads=False run.py": "run.py", "perl -E say 1": "perl",
		"perl -ne print": "perl", "perl -0777 -lane print": "perl",
		"perl -Mbase -w run.pl": "run.pl", "ruby -eputs secret": "ruby", "julia --eval=using MPI": "julia",
	} {
		file := strings.Fields(command)[0]
		if got := Application(&profile.World{Program: path.Base(file), Executable: file, Command: command}, site); got != want {
			t.Errorf("%q is %q, want %q", command, got, want)
		}
	}
}
