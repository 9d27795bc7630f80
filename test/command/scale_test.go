package command_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/profile"
	"commprof/report/view/scale"
	"commprof/test/rig"
)

// writeSweep writes a job whose steps each run one size, and whose transpose grows with the square of the ranks.
func writeSweep(shell rig.Shell, ranks int, sizes ...int) string {
	job := &profile.Profile{}
	for i, size := range sizes {
		start := time.Unix(int64(1e9+1000*i), 0)
		compute, transpose, dot := time.Duration(size)*time.Second/time.Duration(ranks),
			time.Duration(ranks*ranks)*100*time.Microsecond, time.Second
		site := func(call, function string, each time.Duration) profile.Cell {
			// Each job has a build of its own, in which the lines have moved.
			where := profile.Site{Module: "/bin/solver", BuildID: fmt.Sprint(ranks), Function: function, File: "solver.c", Line: ranks}
			return profile.Cell{
				CellKey: profile.CellKey{Call: call, Family: profile.FamilyCollective, Site: where},
				Count:   uint64(ranks), Time: each * time.Duration(ranks),
			}
		}
		world := &profile.World{
			Program: "solver", Size: ranks, Start: start.Add(time.Second),
			Cells: []profile.Cell{site("MPI_Alltoall", "transpose", transpose), site("MPI_Allreduce", "dot<b>", dot)},
		}
		for rank := range ranks {
			world.Ranks = append(world.Ranks,
				profile.Rank{Rank: rank, Node: "n1", Finished: size != 13, Run: compute + transpose + dot, MPI: transpose + dot})
		}
		job.Worlds = append(job.Worlds, world)
		job.Steps = append(job.Steps, profile.Step{ID: fmt.Sprint(i), Node: "n1", Start: start, Options: fmt.Sprint("size=", size)})
	}
	encoded, err := job.Encode()
	if err != nil {
		shell.T.Fatal(err)
	}
	return shell.Write(fmt.Sprintf("%d-%d.commprof", ranks, len(sizes)), string(encoded))
}

func scaleStudy(shell rig.Shell, arguments ...string) (study scale.JSON) {
	if err := json.Unmarshal([]byte(shell.Must(commprof(append([]string{"scale", "--format", "json"}, arguments...)...)...)),
		&study); err != nil {
		shell.T.Fatal(err)
	}
	return study
}

func TestScaleOfProfilesInEveryFormat(t *testing.T) {
	shell := rig.NewShell(t)
	var jobs []string
	for ranks := 4; ranks <= 64; ranks *= 2 {
		jobs = append(jobs, writeSweep(shell, ranks, 100, 200, 13, 400, 800, 1600))
	}
	scaled := func(more ...string) string {
		return shell.Must(commprof(slices.Concat([]string{"scale"}, jobs, more)...)...)
	}
	scaled("-o", "scale.pdf")
	for _, form := range []string{scaled(), scaled("--format", "html"), shell.Must("pdftotext", "scale.pdf", "-")} {
		rig.CheckContains(t, form, "solver keeps 80% efficiency up to about 138 ranks",
			"At 512 ranks and size 1,600, MPI_Alltoall at transpose will be the largest MPI site",
			"it did not reach MPI_Finalize", "Scalability with size", "Strong scalability", "Weak scalability", "0.0001 * ranks^2")
	}
	rig.CheckContains(t, scaled("--format", "html"), "dot&lt;b&gt;")
	rig.CheckContains(t, scaled("--efficiency", "50%", "--at", "ranks=256,size=3200"),
		"keeps 50% efficiency", "At 256 ranks and size 3,200, expect a run time of 20.1 s")

	scaled("-o", "all.jsonl")
	formulas := func(study scale.JSON) (list []string) {
		for _, model := range study.Models {
			list = append(list, model.Callpath+" "+model.Metric+" "+model.Formula)
		}
		return list
	}
	if difference := cmp.Diff(formulas(scaleStudy(shell, jobs...)), formulas(scaleStudy(shell, "all.jsonl"))); difference != "" {
		t.Error(difference)
	}
	rig.CheckContains(t, shell.Must("sh", "-c", `"$0" scale - <all.jsonl`, rig.Commprof()), "up to about 138 ranks")
}

func TestScaleSaysWhatItLacks(t *testing.T) {
	shell := rig.NewShell(t)
	four, eight := writeSweep(shell, 4, 100), writeSweep(shell, 8, 100)
	rig.CheckContains(t, shell.Must(commprof("scale", four, eight)...),
		"Too few runs", "--ntasks=16 --profile-comm=size=100", "--ntasks=64")
	rig.CheckContains(t, shell.Must(commprof("scale", four, eight, "--sizes", "10,20")...), "--ntasks=16 --profile-comm=size=40")
	shell.Must("cp", four, "copy")
	rig.CheckContains(t, shell.Must(commprof("scale", four, eight, "copy")...), "A run in copy is given twice", "2 runs at 2 points")
	shell.Write("bad.jsonl", `{"params":{"p":1},"value":1}`+"\n"+`{"params":{"p":2}}`)
	for want, arguments := range map[string][]string{
		"bad.jsonl: line 2":        {"bad.jsonl"},
		"neither a profile nor":    {shell.Write("table.csv", "p,time\n1,2\n")},
		"given twice":              {four, four},
		"give one for each":        {four, eight, "--sizes", "1"},
		`the programs are "solver`: {four, "--program", "mesher"},
		`no parameter "atoms"`:     {four, "--at", "atoms=4"},
		"without commas":           {four, "--at", "4,096"},
		"between 0 and 100%":       {four, "--efficiency", "120%"},
	} {
		if result := shell.Run(commprof(append([]string{"scale"}, arguments...)...)...); result.Status == 0 {
			t.Errorf("%v succeeded", arguments)
		} else {
			rig.CheckContains(t, result.Stderr, want)
		}
	}
}

func TestScaleOfRealRuns(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	app := mpi.Build(shell, "growth", rig.App("growth.c"))
	var folders []string
	for _, size := range []string{"10", "20", "40", "80", "160"} {
		shell.Must(commprof(append([]string{"run", "-o", size + ".out", "--with", "size=" + size, "--"},
			mpi.Launch(2, app, size)...)...)...)
		folders = append(folders, size+".out")
	}
	got := map[string]string{}
	for _, model := range scaleStudy(shell, folders...).Models {
		got[model.Callpath+" "+model.Metric] = model.Formula
	}
	for series, want := range map[string]string{
		"MPI_Allreduce count": "1 * size", "MPI_Allreduce bytes_sent": "4 * size^2", "MPI_Barrier->growth.c:15 in main count": "1",
	} {
		if got[series] != want {
			t.Errorf("%s is %q, not %s", series, got[series], want)
		}
	}
}
