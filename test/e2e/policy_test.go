package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"commprof/profile"
	"commprof/test/rig"
)

const (
	configFile = "/etc/commprof/commprof.toml"
	offFile    = "/etc/commprof/off"
	// showProbe prints "[]" where no probe is loaded.
	showProbe = `echo "[$LD_PRELOAD$COMMPROF_DIR]"`
)

// configured adds to the configuration until the test ends. The plugin reads it for each step.
func (c cluster) configured(toml string) {
	addition := c.shell.Write("addition.toml", toml)
	c.changed("head", fmt.Sprintf("cp %s /run/before.toml; cat %s >>%[1]s", configFile, addition), "cp /run/before.toml "+configFile)
}

func TestPolicy(t *testing.T) {
	c := startCluster(t)
	c.install("legacy-mpich", c.home("ring-mpich"))
	c.onNode("head", `scontrol create PartitionName=watched Nodes=ALL
		sacctmgr -i add account physics,biology; sacctmgr -i add user user1,user2 account=biology,physics defaultaccount=biology`)
	c.t.Run("without one", func(t *testing.T) { noPolicy(c.in(t)) })
	c.configured(`[policy]
		partitions = ["watch*"]
		accounts = ["physics"]
		exclude_users = ["user2"]
		exclude_programs = ["legacy-*"]`)
	c.t.Run("jobs", func(t *testing.T) {
		c.in(t).subtests(true, map[string]func(cluster){
			"by partition": byPartition, "by account": byAccount, "without sbatch": policyWithoutSbatch, "not covered": notCovered,
			"off for a job": offForAJob, "options for a step": optionsForAStep, "excluded user": excludedUser,
			"excluded program": excludedProgram, "nested jobs": nestedJobs, "commprof run": runUnderPolicy,
			"limits": limitsUnderPolicy, "heterogeneous job": componentsUnderPolicy,
		})
	})
	c.subtests(false, map[string]func(cluster){
		"switched off": switchedOff, "switched off in mid-job": switchedOffInMidJob, "switch elsewhere": switchElsewhere,
		"nameless user": namelessUser,
	})
}

// checkSteps compares how each step came to be profiled, as in "0:asked batch:policy". A star marks a job whose steps all report.
func (j job) checkSteps(want string) {
	j.t.Helper()
	j.report()
	j.must("commprof", "save", j.id)
	stored, err := profile.Decode(strings.NewReader(j.must("cat", "commprof-"+j.id+"/profile.commprof")))
	if err != nil {
		j.t.Fatal(err)
	}
	var steps []string
	for _, step := range stored.Steps {
		steps = append(steps,
			step.ID+map[bool]string{false: ":asked", true: ":policy"}[step.ByPolicy]+map[bool]string{true: "*"}[step.WholeJob])
	}
	slices.Sort(steps)
	if got := strings.Join(slices.Compact(steps), " "); got != want {
		j.t.Errorf("the steps of job %s are %q, want %q", j.id, got, want)
	}
}

// checkUntouched runs a script that must see no probe in its batch step or in another, and leave no record on its node.
func (c cluster) checkUntouched(options ...string) {
	c.t.Helper()
	look := showProbe + `; ls -d /run/commprof/$SLURM_JOB_ID.$UID 2>/dev/null; true`
	j := c.submit(look+"\nsrun /bin/bash -c '"+look+"'; echo done", options...)
	if j.waitForOutput("done"); j.output() != "[]\n[]\ndone\n" {
		c.t.Errorf("with %v:\n%s", options, j.output())
	}
}

// loadsGo goes by the page faults of the children that a batch step's slurmstepd has waited for. Slurm's own have few.
func (c cluster) loadsGo(options ...string) bool {
	j := c.submit(`echo "stepd $PPID"; echo ready; sleep 60`, options...)
	j.waitForOutput("ready")
	defer c.must("scancel", j.id)
	stepd := "/proc/" + regexp.MustCompile(`stepd (\d+)`).FindStringSubmatch(j.output())[1]
	rig.CheckContains(c.t, c.as("root").must("cat", stepd+"/maps"), "spank_commprof.so")
	const childrensFaults, leastOfGo = 10, 200
	faults, err := strconv.Atoi(strings.Fields(c.as("root").must("cat", stepd+"/stat"))[childrensFaults])
	rig.Check(c.t, err)
	return faults >= leastOfGo
}

// named finds a job that srun or salloc made.
func (c cluster) named(name string) job {
	j := job{cluster: c}
	c.eventually("accounting has "+name, func() bool {
		j.id = strings.TrimSpace(c.allJobs("JobID", "--name", name))
		return j.id != ""
	})
	return j
}

func noPolicy(c cluster) {
	c.configured("[policy]\n#partitions = ['watched']\naccounts = []\nexclude_users = ['user2']\n[papi]\noff_in_partitions = ['watched']\n")
	if c.loadsGo("-p", "watched") {
		c.t.Error("Go was loaded")
	}
}

func byPartition(c cluster) {
	j := c.submit(srunOpenMPI, fourRanks("-p", "watched")...)
	j.checkRing()
	j.checkSteps("0:policy* batch:policy*")
	c.submit(mpirunOpenMPI, fourRanks("-p", "watched")...).checkRing()
	// What the submitter's variables claim does not count.
	c.submit(srunExportingNothing, fourRanks("-p", "watched", "--export=SLURM_JOB_PARTITION=main")...).checkRing()
}

func byAccount(c cluster) {
	j := c.submit("SLURM_JOB_ACCOUNT=biology "+srunMPICH, fourRanks("-A", "physics", "--export=ALL,SLURM_JOB_ACCOUNT=biology")...)
	j.checkRing()
	j.checkSteps("0:policy* batch:policy*")
}

func policyWithoutSbatch(c cluster) {
	for name, command := range map[string]string{
		"srun-partition":   "srun -J $0 -p watched -N2 -n4 --export=NONE --mpi=pmi2 ./ring-mpich",
		"srun-account":     "srun -J $0 -A physics -N2 -n4 ./ring-openmpi",
		"salloc-partition": "salloc -J $0 -p watched -N2 -n4 " + srunMPICH,
		"salloc-account":   "salloc -J $0 -A physics -N2 -n4 " + srunMPICH,
	} {
		c.must("sh", "-c", command, name)
		c.named(name).checkRing()
		c.named(name).checkSteps("0:policy")
	}
}

func notCovered(c cluster) {
	c.checkUntouched("-A", "biology")
	c.checkUntouched("-A", "biology", "--export=ALL,SLURM_JOB_PARTITION=watched,SLURM_JOB_ACCOUNT=physics")
}

func offForAJob(c cluster) {
	for _, export := range []string{"ALL", "NONE", "HOME"} {
		c.checkUntouched("-p", "watched", flag+"=off", "--export="+export)
	}
	for _, command := range [][]string{
		{"salloc", "-p", "watched", flag + "=off", "srun", "--export=NONE"}, {"srun", "-p", "watched", flag + "=off"},
	} {
		if got := c.must(append(command, "/bin/sh", "-c", showProbe)...); got != "[]\n" {
			c.t.Errorf("%v: %s", command, got)
		}
	}
	if c.loadsGo("-p", "watched", flag+"=off") {
		c.t.Error("Go was loaded")
	}
}

func optionsForAStep(c cluster) {
	j := c.submit("srun "+flag+"=off sh -c '"+showProbe+"; ./ring-openmpi'\n"+srunMPICH+"\nsrun "+flag+" true",
		fourRanks("-p", "watched")...)
	j.checkRing()
	j.checkSteps("0:policy* 1:policy* 2:asked* batch:policy*")
	rig.CheckExplains(c.t, j.report(), "Step 0", "turned off")
	if strings.Count(j.output(), "[]") != 4 {
		c.t.Errorf("the step kept the probe:\n%s", j.output())
	}
}

func excludedUser(c cluster) {
	ring := c.home("ring-openmpi")
	c = c.as("user2")
	c.install("ring-openmpi", ring)
	c.checkUntouched("-p", "watched", "--export=ALL,USER=user1,SLURM_JOB_USER=user1,SLURM_JOB_UID=61001")
	j := c.submit(srunOpenMPI, fourRanks("-p", "watched", flag)...)
	j.checkRing()
	j.checkSteps("0:asked* batch:asked*")
}

func excludedProgram(c cluster) {
	const launch = "srun --mpi=pmi2 ./legacy-mpich"
	c.install("legacy-grep", "/usr/bin/grep")
	c.install("legacy-script", c.shell.Write("script", "#!/bin/bash\n"+showProbe+"; ./ring-mpich"))
	j := c.submit("./legacy-grep -c libcommprof /proc/self/maps; ./legacy-script\n"+launch+"\n"+srunOpenMPI, fourRanks("-p", "watched")...)
	j.checkRing()
	rig.CheckExplains(c.t, j.report(), "exclusion list", "policy.exclude_programs")
	if want := "0\n[]\n1 ranks add up to 0\n" + strings.Repeat("4 ranks add up to 6\n", 2); j.output() != want {
		c.t.Errorf("the job printed:\n%s", j.output())
	}
	c.submit(launch, fourRanks("-p", "watched", flag)...).checkRing()
}

func nestedJobs(c cluster) {
	look := showProbe + "; ./ring-mpich"
	c.install("look", c.shell.Write("look", "#!/bin/sh\n"+look+"; srun sh -c '"+look+"'"))
	j := c.submit(`sbatch --wait -p main -w node1 -o outside.out look; sbatch -J nested -p watched -o /dev/null look`,
		"-p", "watched", "-w", "node1")
	if worlds := j.report().Worlds; len(worlds) != 0 {
		c.t.Errorf("the parent's report has a child's program: %+v", worlds)
	}
	if got := c.must("cat", "outside.out"); got != strings.Repeat("[]\n1 ranks add up to 0\n", 2) {
		c.t.Errorf("the child in another partition printed:\n%s", got)
	}
	c.named("nested").checkSteps("0:policy* batch:policy*")
}

// The first component decides for all, so that no world is half seen.
func componentsUnderPolicy(c cluster) {
	c.submit("srun --mpi=pmi2 --het-group=0,1 ./ring-mpich\nsrun --het-group=1 true",
		"-p", "watched", "-w", "node1", "-n2", ":", "-p", "main", "-w", "node2", "-n2").checkRing()
}

// Policy loads Go for jobs that never asked, even for those that it then leaves alone.
func limitsUnderPolicy(c cluster) {
	for _, partition := range []string{"main", "watched"} {
		id := c.must("prlimit", "--as=536870912", "--nofile=1024:", "sbatch", "--parsable", "-p", partition,
			"--wrap=ulimit -v; ulimit -n; srun sh -c 'ulimit -v; ulimit -n'")
		job{c, strings.TrimSpace(id)}.checkPrints("524288\n1024\n524288\n1024\n")
	}
}

// Policy must not take a step away from the user's own profiler.
func runUnderPolicy(c cluster) {
	j := c.submit("commprof run -o own -- srun -n2 ./ring-openmpi", "-p", "watched", "-n2", "-N1")
	if report := j.report(); !report.Complete || len(report.Worlds) != 0 {
		c.t.Errorf("%+v", report)
	}
	rig.CheckExact(c.t, c.shell.Report(c.home("own")), rig.RingTraffic(2))
}

func (c cluster) slurmdLog(node string) string {
	log, _ := os.ReadFile(filepath.Join(c.folder, "log", "slurmd-"+node+".log"))
	return string(log)
}

func switchedOff(c cluster) {
	c.changed("head", "touch "+offFile, "rm -f "+offFile)
	c.checkUntouched(flag+"=nomail", "-w", "node1")
	c.checkUntouched("-p", "watched")
	if c.loadsGo(flag, "-p", "watched") {
		c.t.Error("Go was loaded")
	}
	if !strings.Contains(c.slurmdLog("node1"), "runs unprofiled: "+offFile+" exists") {
		c.t.Error("slurmd's log does not say why")
	}
	if result := c.run("sbatch", flag, "--wrap=true"); result.Status != 0 || result.Stderr != "" {
		c.t.Errorf("%+v", result)
	}
	atTerminal := c.must("/usr/bin/python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", "sbatch", flag, "--wrap=true")
	rig.CheckContains(c.t, atTerminal, "switched profiling off", "Submitted batch job")

	c.onNode("head", "rm "+offFile)
	c.submit(srunOpenMPI, fourRanks("-p", "watched")...).checkRing()
}

// The switch is thrown because all else is broken.
func switchedOffInMidJob(c cluster) {
	const count = ` sh -c 'echo "probe: $(grep -c libcommprof /proc/$$/maps)"'`
	j := c.submit(srunOpenMPI+"; while [ ! -e thrown ]; do sleep 0.2; done; ./ring-mpich\n"+
		"srun"+count+"; mpirun.openmpi"+count+"; mpirun.mpich"+count+"; "+mpirunMPICH, fourRanks(flag)...)
	j.waitForOutput("4 ranks add up")
	c.t.Run("broken", func(t *testing.T) {
		c := c.in(t)
		library := filepath.Join(c.folder, "install", "lib", "commprof", "commprof-step")
		c.changed("head", "touch "+offFile+"; mv "+library+" /run/aside", "rm "+offFile+"; mv /run/aside "+library)
		c.configured("broken")
		c.must("touch", "thrown")
		want := "4 ranks add up to 6\n1 ranks add up to 0\n" + strings.Repeat("probe: 0\n", 12) + "4 ranks add up to 6\n"
		if outcome := (job{c, j.id}).outcome(); outcome != "COMPLETED|0:0" || j.output() != want {
			t.Errorf("%s:\n%s", outcome, j.output())
		}
	})
	report := j.report()
	rig.CheckExplains(c.t, report, "switched all profiling off")
	rig.CheckExact(c.t, report, rig.RingTraffic(4))
	if blamed := fmt.Sprint(report.NotMeasured); strings.Contains(blamed, "Step ") {
		c.t.Errorf("a step is blamed: %s", blamed)
	}
}

func switchElsewhere(c cluster) {
	const plugstack = "/etc/slurm/plugstack.conf"
	c.changed("head", "sed -i.saved 's|$| off=/run/stop|' "+plugstack, "mv "+plugstack+".saved "+plugstack)
	c.changed("node2", "touch /run/stop", "rm /run/stop")
	c.checkUntouched(flag, "-w", "node2")
	rig.CheckExact(c.t, c.submit("./ring-mpich", flag, "-w", "node1").report(), rig.RingTraffic(1))
}

// A user who may be on the list is left alone.
func namelessUser(c cluster) {
	hang := c.shell.Write("getent", "#!/bin/sh\nexec sleep 600\n")
	c.changed("node1", "mount --bind "+hang+" /usr/bin/getent", "umount /usr/bin/getent")
	c.checkUntouched("-p", "watched", "-w", "node1")
	if !strings.Contains(c.slurmdLog("node1"), "no name for uid 61001: getent gave no answer") {
		c.t.Error("slurmd's log does not say why")
	}
}
