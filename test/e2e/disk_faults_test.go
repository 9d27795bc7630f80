package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"commprof/test/rig"
)

func TestDiskFaults(t *testing.T) {
	faultSuite(t, "disks", map[string]func(cluster){
		"full spool":         func(c cluster) { badSpool(c, "full", "no space left on device") },
		"nearly full spool":  nearlyFullSpool,
		"read-only spool":    func(c cluster) { badSpool(c, "read-only", "read-only file system") },
		"full run directory": fullRunDirectory, "corrupt spool file": corruptSpoolFile,
		"read-only database":                        readOnlyDatabase,
		"spool turns read-only":                     readOnlyAfterSpooling,
		"probe removed under a job":                 probeRemoved,
		"run directory turns read-only after a job": readOnlyAfterAJob,
		"run directory fills":                       func(c cluster) { spoiltUnderAStep(c, "full", "no room for their counters") },
		"run directory turns read-only":             func(c cluster) { spoiltUnderAStep(c, "read-only", "read-only") },
		"run directory read-only in an outage":      readOnlyDuringOutage,
	})
}

// spoil makes one of node2's disks full or read-only until the returned function is called, or the test ends.
func (c cluster) spoil(condition, disk string) (mend func()) {
	c.shell.Must(ctl(), "disk", condition, disk, "node2")
	mend = func() { c.shell.Must(ctl(), "disk", "sound", disk, "node2") }
	c.t.Cleanup(mend)
	return mend
}

func badSpool(c cluster, condition, complaint string) {
	mend := c.spoil(condition, "spool")
	before := len(c.log("collector-node2"))
	j := c.submit(srunOpenMPI, fourRanks(flag)...)
	j.checkUnharmed()
	c.eventually("the collector says why", func() bool { return strings.Contains(c.log("collector-node2")[before:], complaint) })
	mend()
	j.checkSurvived()
}

func (c cluster) makeDatabaseReadOnly() (mend func()) {
	c.sql("SET GLOBAL read_only = 1")
	mend = func() { c.sql("SET GLOBAL read_only = 0") }
	c.t.Cleanup(mend)
	return mend
}

// runUnderReadOnlyDatabase lets a job end while the database refuses writes, and waits for node2's collector to give the reason.
func (c cluster) runUnderReadOnlyDatabase(reason string) (_ job, mend func()) {
	j, release := c.submitHeld()
	before := len(c.log("collector-node2"))
	mend = c.makeDatabaseReadOnly()
	release()
	j.checkUnharmed()
	c.eventually("the collector says why", func() bool { return strings.Contains(c.log("collector-node2")[before:], reason) })
	return j, mend
}

// The last of a disk is for slurmd, so the job's counters wait in run_dir until the database is back.
func nearlyFullSpool(c cluster) {
	c.spoil("full", "spool")
	c.onNode("node2", "truncate --size=-4M /run/disks/spool/filler")
	j, mend := c.runUnderReadOnlyDatabase("reserve for others, and the database")
	if spooled := c.onNode("node2", "ls /run/commprof-spool"); spooled != "" {
		c.t.Errorf("the spool took %s", spooled)
	}
	mend()
	j.checkSurvived()
}

// A refusal that will pass must not be taken for a damaged record.
func readOnlyDatabase(c cluster) {
	j, mend := c.runUnderReadOnlyDatabase("--read-only")
	mend()
	j.checkSurvived()
}

// Its parts are sent and cannot be deleted. No later job comes to stir the collector.
func readOnlyAfterSpooling(c cluster) {
	c.spoil("sound", "spool")
	j, mendDatabase := c.runUnderReadOnlyDatabase("--read-only")
	c.eventually("all is spooled", func() bool { return c.onNode("node2", "ls -A /run/commprof") == "" })
	mend := c.spoil("read-only", "spool")
	mendDatabase()
	j.checkSurvived()
	mend()
	c.eventually("the spool is empty", func() bool { return c.onNode("node2", "find /run/commprof-spool -name '*.part'") == "" })
}

func fullRunDirectory(c cluster) {
	mend := c.spoil("full", "run_dir")
	j := c.submit(srunOpenMPI, fourRanks(flag)...)
	j.checkUnharmed()
	if log := c.log("slurmd-node2"); !regexp.MustCompile(`job ` + j.id + ` runs unprofiled: .*no space left`).MatchString(log) {
		c.t.Errorf("slurmd's log does not say why:\n%s", log)
	}
	mend()
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "incomplete", "ranks 2-3")
	c.eventually("the node is clean", func() bool { return c.onNode("node2", "ls -A /run/commprof") == "" })
}

// spoilUnderAStep runs a job whose disk fails after the step has begun, but before its ranks start MPI.
func (c cluster) spoilUnderAStep(condition string) (_ job, mend func()) {
	c.spoil("sound", "run_dir")
	j := c.submit(
		`srun sh -c 'touch began-$SLURM_JOB_ID-$SLURM_PROCID; until [ -e spoilt-$SLURM_JOB_ID ]; do sleep 0.1; done; exec ./ring-openmpi'`,
		fourRanks(flag)...)
	c.eventually("the step begins", func() bool { return c.run("test", "-e", "began-"+j.id+"-3").Status == 0 })
	mend = c.spoil(condition, "run_dir")
	c.must("touch", "spoilt-"+j.id)
	j.checkUnharmed()
	return j, mend
}

func spoiltUnderAStep(c cluster, condition, explanation string) {
	j, mend := c.spoilUnderAStep(condition)
	mend()
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "incomplete", "ranks 2-3")
	rig.CheckExplains(c.t, j.report(), explanation)
}

// The fault is over, and the collector restarted, before the spool or the database takes anything.
func readOnlyDuringOutage(c cluster) {
	mendSpool, mendDatabase := c.spoil("full", "spool"), c.makeDatabaseReadOnly()
	before := len(c.log("collector-node2"))
	j, mend := c.spoilUnderAStep("read-only")
	c.eventually("the collector sees the fault", func() bool {
		return strings.Contains(c.log("collector-node2")[before:], "run directory has become read-only")
	})
	mend()
	c.restart("collector")
	mendSpool()
	mendDatabase()
	c.eventually("the report says why", func() bool { return strings.Contains(fmt.Sprint(j.report().NotMeasured), "had become read-only") })
}

// The collector comes to a job that had ended before the fault, and so lacks nothing.
func readOnlyAfterAJob(c cluster) {
	c.spoil("sound", "run_dir")
	restore := c.without("collector", "node2")
	j := c.submit(srunOpenMPI, fourRanks(flag)...)
	j.checkUnharmed()
	c.eventually("its steps are gone", func() bool { return c.must("squeue", "-h") == "" })
	mend := c.spoil("read-only", "run_dir")
	before := len(c.log("collector-node2"))
	restore()
	c.eventually("the collector meets the fault", func() bool {
		return strings.Contains(c.log("collector-node2")[before:], "cannot collect")
	})
	mend()
	j.checkSurvived()
}

// The job's LD_PRELOAD is set by then, so this is the one fault that shows in its output.
func probeRemoved(c cluster) {
	j, release := c.submitHeld()
	probe := c.folder + "/install/lib/commprof/libcommprof.so"
	c.changed("head", "mv "+probe+" /run/aside", "mv /run/aside "+probe)
	release()
	warning := regexp.MustCompile(`(?m)^ERROR: ld.so: .*libcommprof.so.* ignored.\n`)
	if outcome := j.outcome(); outcome != "COMPLETED|0:0" || warning.ReplaceAllString(j.output(), "") != ringOutput {
		c.t.Errorf("%s:\n%s", outcome, j.output())
	}
	j.mail()
}

// The files are first in the queue. One has no header, and the other a header that the database will never take.
func corruptSpoolFile(c cluster) {
	c.onNode("node2", `cd /run/commprof-spool; echo noise >00000000000000000001.part
		printf '{"id":"%0100d","cluster":"test","job_id":1,"uid":1,"node":"node2","at":1}\nnoise' 7 >00000000000000000002.part`)
	c.submit(srunOpenMPI, fourRanks(flag)...).checkSurvived()
	if kept := c.onNode("node2", "cat /run/commprof-spool/*.damaged; rm /run/commprof-spool/*.damaged"); strings.Count(kept, "noise") != 2 {
		c.t.Errorf("the files that were set aside hold %q", kept)
	}
}
