package e2e_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"commprof/test/rig"
)

// TestRecipes pastes the user guide into a shell, and waits as a reader would.
func TestRecipes(t *testing.T) {
	guide, err := os.ReadFile(rig.Path("docs", "using.md"))
	if err != nil {
		t.Fatal(err)
	}
	c := startCluster(t)
	var latest job
	var said strings.Builder
	for _, block := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```").FindAllStringSubmatch(string(guide), -1) {
		recipe := block[1]
		if strings.Contains(recipe, "commprof top") {
			c.eventually("the running job has a report", func() bool { return c.run("commprof", "report", latest.id).Status == 0 })
		} else if strings.Contains(recipe, "1234") {
			latest.report()
		}
		result := c.run("bash", "-eo", "pipefail", "-c", strings.ReplaceAll(recipe, "1234", latest.id))
		if result.Status != 0 {
			t.Fatalf("%s\n%+v", recipe, result)
		}
		for _, id := range regexp.MustCompile(`Submitted batch job (\d+)`).FindAllStringSubmatch(result.Stdout, -1) {
			latest = job{c, id[1]}
		}
		said.WriteString(result.Stdout + result.Stderr)
	}
	for _, want := range []string{
		"MPI_Barrier", "uneven.c:", "MPI_Sendrecv_replace 20 ", "[so far]", "are in before-tuning", "are in prof\n",
		"and bandwidth 10GB/s it would take", "Time and efficiency", "Models of time", "will run this command many times",
	} {
		if !strings.Contains(said.String(), want) {
			t.Fatalf("no recipe printed %q:\n%s", want, &said)
		}
	}
	c.eventually("each job has its mail, but for the one with nomail", func() bool { return len(c.rig().Mails()) == 7 })
	if states := c.allJobs("State"); strings.Count(states, "COMPLETED") != strings.Count(states, "\n")-1 {
		t.Errorf("only the cancelled job should fail to complete:\n%s", states)
	}
}
