package e2e_test

import (
	"fmt"
	"strings"

	"commprof/test/rig"
)

// earlierJobs has a program of its own, so that no other test's job is like these.
func earlierJobs(c cluster) {
	built := rig.OpenMPI().Build(c.shell, "changes", rig.App("changes.c"))
	run := func(c cluster, seconds string) (job, string) {
		c.install("changes", built)
		j := c.submit("STEPS=1 MESSAGES=1 WORK="+seconds+" srun --mpi=pmix ./changes", "--ntasks=1", flag)
		return j, strings.Join(strings.Fields(j.mail().parts["text/plain"]), " ")
	}
	quick, first := run(c, "0")
	_, strangers := run(c.as("user2"), "2")
	slow, second := run(c, "4")
	if strings.Contains(first+strangers, "Earlier") {
		c.t.Errorf("a user's first job is held against another:\n%s\n%s", first, strangers)
	}
	rig.CheckContains(c.t, second, "Earlier Your last job of changes at this size was faster, perhaps on other input",
		fmt.Sprint("commprof compare ", quick.id, " ", slow.id))
	rig.CheckContains(c.t, slow.mail().parts["text/html"], "perhaps on other input")
	rig.CheckContains(c.t, c.must("commprof", "compare", quick.id, slow.id), "slower than A", "More computation", "job "+slow.id)
	if result := c.as("user2").run("commprof", "compare", quick.id, slow.id); result.Status != 1 || result.Stdout != "" {
		c.t.Errorf("another user's jobs were compared: %+v", result)
	}
}
