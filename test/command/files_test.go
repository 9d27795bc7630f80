package command_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"commprof/test/rig"
)

// script runs lines in which $0 is the command, under a umask that hides nothing.
func script(shell rig.Shell, lines string) string {
	return shell.Must("sh", "-ec", "export LC_ALL=C; umask 0\n"+lines, rig.Commprof())
}

func TestRunKeepsWhatWasInItsFolder(t *testing.T) {
	shell := rig.NewShell(t)
	script(shell, `mkdir out; echo mine >out/report.txt; "$0" run -o out -- true`)
	result := shell.Run(commprof("run", "-o", "out", "--", "sh", "-c", "exit 3")...)
	rig.CheckContains(t, result.Stderr, "is kept as out/profile.earlier-2.commprof out/report.earlier-2.txt out/report.earlier-2.html")
	script(shell, `"$0" run -o new -- sh -c 'echo results >new/report.pdf'`)
	got := script(shell, `cat out/report.earlier-1.txt new/report.earlier-1.pdf; ls -A out | wc -l
		sleep 1; "$0" report out -o out/report.pdf; ls -A out | wc -l
		"$0" report out | cmp - out/report.txt
		"$0" report out/profile.commprof | cmp - out/report.txt
		"$0" report out/profile.earlier-2.commprof | cmp - out/report.earlier-2.txt`)
	if got != "mine\nresults\n9\n9\n" {
		t.Errorf("got %q", got)
	}
}

func TestRanksOfAnEarlierJobAreKeptApart(t *testing.T) {
	got := script(rig.NewShell(t, "PMI_RANK=0", "PMI_SIZE=2", "SLURM_JOB_ID=7"), `"$0" run -o out -- false || :
		SLURM_RESTART_COUNT=1 "$0" run -o out -- true; "$0" report out --format json | grep '"state"'
		mkdir -p old/parts; cp out/parts/*-job-7.commprof old/parts; "$0" report old --format json | grep '"state"'`)
	if last, earlier, _ := strings.Cut(got, "\n"); !strings.Contains(last, "COMPLETED") || !strings.Contains(earlier, "FAILED") {
		t.Errorf("got %q", got)
	}
}

func TestEveryOutputIsPrivateAndDestroysNothing(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	ring := mpi.Build(shell, "ring", rig.App("ring.c"))
	script(shell, `mkdir made; cd made; "$0" run -o a/job --with trace -- `+strings.Join(mpi.Launch(2, ring), " ")+`
		"$0" run -- true; PMI_RANK=0 PMI_SIZE=2 "$0" run -o ranks -- true; "$0" export a/job -o tables/`)
	for name, words := range map[string]string{
		"r.pdf": "report a/job", "c.html": "compare a/job a/job", "s.jsonl": "scale a/job", "hosts": "place a/job",
		"t.json.gz": "export a/job", "m.pprof": "export a/job", "e.csv": "export a/job",
	} {
		inJob := shell.With("SLURM_JOB_ID=1", "SLURM_JOB_NODELIST=n1", "SLURM_JOB_CPUS_PER_NODE=2")
		got := script(inJob, fmt.Sprintf(`cd made; echo mine >%[1]s; "$0" %s -o %[1]s; test -s %[1]s; cat *.earlier-1*; rm *.earlier-1*`,
			name, words))
		if !strings.HasSuffix(got, "mine\n") {
			t.Errorf("%s: %q", words, got)
		}
	}
	if open := shell.Must("find", "made", "-mindepth", "1", "-perm", "/077"); open != "" {
		t.Errorf("others may use:\n%s", open)
	}
	got := script(shell, `cd made; echo mine >tables/ranks.csv; "$0" export a/job -o tables/; cat tables/*earlier*
		echo first >log; "$0" report a/job -o /dev/stdout >>log; head -1 log; "$0" report a/job -o /dev/null`)
	if got != "mine\nfirst\n" {
		t.Errorf("got %q", got)
	}
}

func TestRunSweepsOnlyItsOwnScratchFolders(t *testing.T) {
	stem := fmt.Sprintf("/dev/shm/commprof-run-%d-%d", os.Geteuid(), os.Getpid())
	t.Cleanup(func() { _ = os.RemoveAll(stem + "1") })
	script(rig.NewShell(t, "S="+stem), `mkdir -p ${S}0/ranks ${S}1; echo mine >${S}1/report.txt; touch -d yesterday ${S}0 ${S}1
		"$0" run -- true; test ! -e ${S}0; test -s ${S}1/report.txt`)
}
