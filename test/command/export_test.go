package command_test

import (
	"encoding/json"
	"strings"
	"testing"

	"commprof/test/rig"
)

func TestExport(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...).With("STEPS=3", "WORK=0", "MESSAGES=5")
	app := mpi.Build(shell, "=1+2", "-O1", rig.App("changes.c"))
	// A run has a coarse timeline only if it is seen running, and on a busy machine the looks are half a second apart.
	shell.With("WORK=0.6").Must(append(commprof("run", "-o", "plain", "--"), mpi.Launch(2, app)...)...)

	t.Run("pprof reads the call tree", func(t *testing.T) {
		shell := shell
		shell.T = t
		shell.Must(commprof("export", "plain", "-o", "mpi.pprof")...)
		read := shell.Must("go", "tool", "pprof", "-sample_index=calls", "-peek=^exchange$", "mpi.pprof")
		rig.CheckContains(t, strings.Join(strings.Fields(read), " "),
			"30 33.33% | MPI_Irecv", "30 33.33% | MPI_Isend", "30 33.33% | MPI_Waitall")
	})

	t.Run("a spreadsheet reads the tables", func(t *testing.T) {
		shell := shell
		shell.T = t
		shell.Must(commprof("export", "plain", "-o", "tables/")...)
		calculated := func(file string) string {
			return shell.With("HOME="+shell.Folder, "LC_ALL=C").Must("ssconvert", "--recalc", "-T", "Gnumeric_stf:stf_csv", file, "fd://1")
		}
		rig.CheckContains(t, calculated(shell.Write("unguarded.csv", "a,b\n1,=1+2\n")), "a,b 1,3")
		rig.CheckContains(t, calculated("tables/worlds.csv"), " 1,=1+2,")
		rig.CheckContains(t, calculated("tables/matrix.csv"), "world,from,to,messages,bytes", "1,0,1,15,15000")
		rig.CheckContains(t, shell.Must(commprof("export", "plain", "--format", "csv")...), "1,MPI_Isend,send,30,30000,")
		shell.Must(commprof("export", "plain", "-o", "calls.csv.gz")...)
		rig.CheckContains(t, shell.Must("zcat", "calls.csv.gz"), "1,MPI_Isend,send,30,30000,")
		rig.CheckContains(t, shell.Must(commprof("pattern", "tables/matrix.csv")...), "30.0 kB")
	})

	t.Run("the timeline", func(t *testing.T) {
		shell := shell
		shell.T = t
		counted := func(text string) map[string]int {
			var file struct{ TraceEvents []struct{ Ph, Name string } }
			if err := json.Unmarshal([]byte(text), &file); err != nil {
				t.Fatal(err)
			}
			counts := map[string]int{}
			for _, event := range file.TraceEvents {
				counts[event.Ph+" "+event.Name]++
			}
			return counts
		}
		coarse := shell.Run(commprof("export", "plain", "--format", "perfetto")...)
		if rig.CheckContains(t, coarse.Stderr, "There is no trace"); counted(coarse.Stdout)["C Coarse timeline:"] == 0 {
			t.Errorf("%+v", coarse)
		}
		shell.Must(append(commprof("run", "-o", "traced", "--with", "trace", "--"), mpi.Launch(2, app)...)...)
		shell.Must(commprof("export", "traced", "-o", "timeline.JSON.GZ")...)
		got := counted(shell.Must("zcat", "timeline.JSON.GZ"))
		for kind, want := range map[string]int{
			"X MPI_Allreduce": 6, "X MPI_Isend": 30, "s message": 30, "f message": 30,
			"b Outstanding sends": 30, "e Outstanding receives": 30,
		} {
			if got[kind] != want {
				t.Errorf("%d of %s, want %d", got[kind], kind, want)
			}
		}
	})

	for words, cause := range map[string]string{
		"plain": "add --format", "plain --format xml": "the formats are", "plain --format csv --table x": "calls, sites",
		"plain --format json": "perfetto", "plain --format pprof --table calls": "--format csv",
		"plain --format csv --ranks 1":        "--format perfetto",
		"plain --format perfetto --ranks 3-1": "0-7,64", "plain --format perfetto --ranks 9": "0-1",
		"plain --format perfetto --from 9h":            "had ended",
		"plain --format perfetto --from 2s --until 1s": "later than", "plain --format csv --world 2": "no world 2",
		"plain --format pprof -o plain/profile.commprof": "is a profile", "plain --format pprof -o plain": "is a folder",
	} {
		if result := shell.Run(commprof(strings.Fields("export " + words)...)...); result.Status != 1 ||
			!strings.Contains(result.Stderr, cause) {
			t.Errorf("%s: %+v", words, result)
		}
	}
}
