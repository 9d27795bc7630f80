package main

import (
	"fmt"
	"testing"
)

func TestOnlySlurmsCgroupsAreLeft(t *testing.T) {
	const v2 = "cgroup2 /cg cgroup2 rw,nsdelegate 0 0\n"
	const v1 = "tmpfs /cg tmpfs ro 0 0\ncgroup2 /cg/unified cgroup2 rw 0 0\ncgroup /cg/systemd cgroup rw,name=systemd 0 0\n" +
		"cgroup /cg/cpu,cpuacct cgroup rw,cpu,cpuacct 0 0\ncgroup /cg/memory cgroup rw,memory 0 0\ncgroup /cg/freezer cgroup rw,freezer 0 0\n"
	for _, c := range [][3]string{
		{v2, "0::/system.slice/slurmstepd.scope/job_7/step_0/slurm\n", "[[/cg/system.slice/slurmstepd.scope/system /cg]]"},
		{v2, "0::/system.slice/n1_slurmstepd.scope/s5K1KKYAYG5D00/step_batch/slurm\n", "[[/cg/system.slice/n1_slurmstepd.scope/system /cg]]"},
		{v2, "0::/system.slice/slurmd.service\n", "[]"},
		{v1, "4:freezer:/slurm/uid_5/job_7\n3:cpu,cpuacct:/slurm_n1/uid_5/job_7\n2:memory:/slurm/system\n" +
			"1:name=systemd:/system.slice/slurmd.service\n0::/system.slice/slurmd.service\n", "[[/cg/freezer] [/cg/cpu,cpuacct] [/cg/memory]]"},
		{v1, "2:memory:/system.slice/slurmd.service\n", "[]"},
		{"", "", "[]"},
	} {
		if got := fmt.Sprint(refugesFrom(c[1], c[0])); got != c[2] {
			t.Errorf("from %q: got %s, want %s", c[1], got, c[2])
		}
	}
}
