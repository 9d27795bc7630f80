package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"commprof/collector/rundir"
	"commprof/test/rig"
)

func TestOnlySlurmsCgroupsAreLeft(t *testing.T) {
	const v2 = "cgroup2 /cg cgroup2 rw,nsdelegate 0 0\n"
	const v1 = "tmpfs /cg tmpfs ro 0 0\ncgroup2 /cg/unified cgroup2 rw 0 0\ncgroup /cg/systemd cgroup rw,name=systemd 0 0\n" +
		"cgroup /cg/cpu,cpuacct cgroup rw,cpu,cpuacct 0 0\ncgroup /cg/memory cgroup rw,memory 0 0\n" +
		"cgroup /cg/freezer cgroup rw,freezer 0 0\n"
	for _, c := range [][3]string{
		{v2, "0::/system.slice/slurmstepd.scope/job_7/step_0/slurm\n", "[[/cg/system.slice/slurmstepd.scope/system /cg]]"},
		{v2, "0::/n1_slurmstepd.scope/s5K1KKYAYG5D00/step_batch/slurm\n", "[[/cg/n1_slurmstepd.scope/system /cg]]"},
		{v2, "0::/system.slice/slurmd.service\n", "[]"},
		{v1, "4:freezer:/slurm/uid_5/job_7\n3:cpu,cpuacct:/slurm_n1/uid_5/job_7\n2:memory:/slurm/system\n" +
			"1:name=systemd:/slurmd.service\n0::/slurmd.service\n", "[[/cg/freezer] [/cg/cpu,cpuacct] [/cg/memory]]"},
		{v1, "2:memory:/system.slice/slurmd.service\n", "[]"},
		{"", "", "[]"},
	} {
		var refuges [][]string
		for _, group := range parseCgroups(c[1], c[0]) {
			if group.refuges() != nil {
				refuges = append(refuges, group.refuges())
			}
		}
		if got := fmt.Sprint(refuges); got != c[2] {
			t.Errorf("from %q: got %s, want %s", c[1], got, c[2])
		}
	}
}

func TestOnlyTheJobsOwnLimitsAreRaised(t *testing.T) {
	const mounts = "cgroup2 /v2 cgroup2 rw 0 0\ncgroup /memory cgroup rw,memory 0 0\ncgroup /freezer cgroup rw,freezer 0 0\n"
	for list, want := range map[string]string{
		"0::/s/job_7/step_0/user\n":                     "[/v2/s/job_7 /v2/s/job_7/step_0 /v2/s/job_7/step_0/user]",
		"0::/s/job_77/step_0/user\n":                    "[]",
		"3:freezer:/job_7/a\n2:memory:/job_7/a\n0::/\n": "[/memory/job_7 /memory/job_7/a]",
	} {
		if got := fmt.Sprint(limiting(parseCgroups(list, mounts), "job_7")); got != want {
			t.Errorf("in %q: got %s, want %s", list, got, want)
		}
	}
}

func TestLimitsFollowSlurmsAndTheLivingRanks(t *testing.T) {
	job, room := t.TempDir(), newHeadroom(func(bytes int64) error {
		if bytes > 3*privateBytes {
			return rundir.ErrOverQuota
		}
		return nil
	})
	refused := 0
	path := filepath.Join(job, "memory.max")
	expect := func(what string, mebibytes int64) {
		t.Helper()
		if got, _ := readLimit(path); got != mebibytes<<20 {
			t.Errorf("%s, the limit is %d MiB and not %d", what, got>>20, mebibytes)
		}
	}
	start := func() *exec.Cmd {
		rank := exec.CommandContext(t.Context(), "sleep", "600")
		rig.Check(t, rank.Start())
		if room.add(rank.Process.Pid, []string{job}) != nil {
			refused++
		}
		return rank
	}
	rig.Check(t, os.WriteFile(path, fmt.Appendln(nil, 100<<20), 0o600))
	first, _ := start(), start()
	expect("with two ranks", 104)
	for range 5 {
		_, _ = first.Process.Kill(), first.Wait()
		first = start()
	}
	expect("with one after another in the first's place", 104)
	rig.Check(t, os.WriteFile(path, fmt.Appendln(nil, 50<<20), 0o600))
	room.restore()
	room.restore()
	expect("after Slurm has written it", 54)
	_, _, _ = start(), start(), start()
	expect("with more ranks than the quota has room for", 56)
	if refused != 2 {
		t.Errorf("%d ranks were refused", refused)
	}
	room.giveBack()
	expect("after the last profiled step", 50)
}
