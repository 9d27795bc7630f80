package e2e_test

import (
	"strings"
	"testing"

	"commprof/test/rig"
)

const flag = "--profile-comm"

// Ways to start ring.c on the 4 ranks of a job with fourRanks.
const (
	srunOpenMPI   = "srun --mpi=pmix ./ring-openmpi"
	srunMPICH     = "srun --mpi=pmi2 ./ring-mpich"
	mpirunOpenMPI = "mpirun.openmpi ./ring-openmpi"
	mpirunMPICH   = "mpirun.mpich ./ring-mpich"
	// Open MPI 5 does not start without HOME.
	srunExportingNothing = "srun --export=NONE --mpi=pmi2 ./ring-mpich"
)

// exportBasics gives the steps of a job that was submitted without them what MPI needs, profiled or not.
const exportBasics = "export SLURM_EXPORT_ENV=ALL PATH HOME=~ PMIX_MCA_gds=hash\n"

func fourRanks(options ...string) []string {
	return append([]string{"--nodes=2", "--ntasks-per-node=2"}, options...)
}

func (j job) checkRing() {
	j.t.Helper()
	report := j.report()
	rig.CheckExact(j.t, report, rig.RingTraffic(4))
	if world := report.Worlds[0]; world.Ranks != 4 || world.Nodes != 2 {
		j.t.Errorf("%d ranks on %d nodes, want 4 on 2", world.Ranks, world.Nodes)
	}
}

func TestJobs(t *testing.T) {
	c := startCluster(t)
	// Under the race detector, and with several jobs at once, naming call sites can outlast the cluster's deadline.
	c.onNode("head", `sed -i 's/^deadline.*/deadline = "60s"/' `+configFile)
	c.watchForRaces()
	tests := map[string]func(cluster){
		"the mail": theMail, "help": help, "misspelt option": misspeltOption, "#SBATCH line": sbatchLine,
		"srun and salloc": srunAndSalloc, "cancelled": cancelled, "no MPI": noMPI, "same as unprofiled": sameAsUnprofiled,
		"user's preload": usersPreload, "Go stays out": goStaysOut, "owner only": ownerOnly, "off": off, "nomail": noMail,
		"addresses": addresses, "hostile name": hostileName, "two programs": twoPrograms, "no plugin needed": withoutThePlugin,
		"symbols are read as the user": symbolsAsUser, "nested off": nestedOff, "step from outside": stepFromOutside,
		"earlier jobs": earlierJobs, "sizes": sizesOfSteps,
		"traced": tracedJob, "traced and cancelled": cancelledTracedJob,
	}
	for name, launch := range map[string]string{
		"srun Open MPI": srunOpenMPI, "srun MPICH": srunMPICH, "mpirun Open MPI": mpirunOpenMPI, "mpirun MPICH": mpirunMPICH,
	} {
		for _, export := range []string{"ALL", "NONE", "HOME,LANG"} {
			tests["exact under "+name+" with export "+export] = func(c cluster) {
				c.submit(exportBasics+launch, fourRanks(flag, "--export="+export)...).checkRing()
			}
		}
	}
	tests["exact under srun with export NONE"] = func(c cluster) {
		c.submit(srunExportingNothing, fourRanks(flag, "--export=NONE")...).checkRing()
	}
	c.subtests(true, tests)
}

func theMail(c cluster) {
	j := c.submit(srunOpenMPI, fourRanks(flag, "--job-name=weather")...)
	mail := j.mail()
	rig.CheckContains(c.t, mail.subject, "(weather)")
	rig.CheckContains(c.t, mail.parts["text/plain"], mail.subject)
	if to := mail.Get("X-RcptTo"); to != "user1@cluster.test" {
		c.t.Errorf("the mail went to %q", to)
	}
	pdf := c.shell.Must("pdftotext", "-layout", c.shell.Write("mail.pdf", mail.parts[".pdf"]), "-")
	for _, body := range []string{
		mail.parts["text/plain"], mail.parts["text/html"], mail.parts[".html"], pdf, c.must("commprof", "report", j.id),
	} {
		rig.CheckContains(c.t, body, "Job "+j.id, "user1", "node[1-2]", "own work", "100 kB in 40 point-to-point messages", "ring.c:")
	}
	for _, whole := range []string{mail.parts[".html"], pdf, c.must("commprof", "report", j.id, "--full")} {
		rig.CheckContains(c.t, whole, "MPI_Send", "Who sends to whom")
	}
	if left := c.sql("SELECT COUNT(*) FROM commprof_part JOIN commprof_part_chunk ON id = owner WHERE job_id = " + j.id); left != "0" {
		c.t.Errorf("%s chunks of merged parts are left", left)
	}
}

func help(c cluster) {
	for _, command := range []string{"sbatch", "srun", "salloc"} {
		rig.CheckContains(c.t, c.must(command, "--help"), "--profile-comm=[OPTIONS]", "mail you a report", "nomail")
	}
}

func misspeltOption(c cluster) {
	for _, command := range [][]string{
		{"sbatch", flag + "=trace,nomial", "--wrap=true"}, {"srun", flag + "=nomial", "true"}, {"salloc", flag + "=nomial", "true"},
		{"sh", "-c", `printf '#!/bin/sh\n#SBATCH --profile-comm=nomial\ntrue\n' | sbatch`},
	} {
		result := c.run(command...)
		if result.Status == 0 || result.Stdout != "" {
			c.t.Errorf("%v was accepted: %+v", command, result)
		}
		rig.CheckContains(c.t, result.Stderr, `unknown option "nomial"`, "off, nomail, trace, papi=EV+EV, nopapi, nompit")
	}
	c.must("sbatch", "--test-only", flag+"=nomail,trace,papi=PAPI_TOT_CYC+perf::TASK-CLOCK,nompit", "--wrap=true")
}

func sbatchLine(c cluster) { c.submit("#SBATCH "+flag+"\n"+srunMPICH, fourRanks()...).checkRing() }

func srunAndSalloc(c cluster) {
	for name, command := range map[string]string{
		"by-srun":   "srun -J by-srun -N2 -n4 " + flag + " ./ring-openmpi",
		"by-salloc": "salloc -J by-salloc -N2 -n4 " + flag + " " + srunMPICH,
	} {
		c.must("sh", "-c", command)
		j := c.named(name)
		j.checkRing()
		j.mail()
	}
}

func cancelled(c cluster) {
	j := c.submit(srunOpenMPI+" hang", fourRanks(flag)...)
	j.waitForOutput("4 ranks add up to 6")
	c.eventually("the server says that the job is running", func() bool {
		return strings.Contains(c.run("commprof", "report", j.id).Stdout, "[so far]")
	})
	c.must("scancel", j.id)

	report := j.report()
	world := rig.OnlyWorld(c.t, report)
	want := rig.RingTraffic(4).Calls["MPI_Send"]
	if got := rig.TrafficOf(world).Calls["MPI_Send"]; report.Complete ||
		report.Job.State != "CANCELLED" || world.KilledRanks != 4 || got != want {
		c.t.Errorf("complete %v, state %s, %d killed, sends %v", report.Complete, report.Job.State, world.KilledRanks, got)
	}
	mail := j.mail()
	rig.CheckContains(c.t, mail.subject, "incomplete")
	rig.CheckContains(c.t, mail.parts["text/plain"], "incomplete", "cancelled", "Inside MPI_Recv")
}

func noMPI(c cluster) {
	j := c.submit("echo hello; srun true", flag)
	if outcome := j.outcome(); outcome != "COMPLETED|0:0" || j.output() != "hello\n" {
		c.t.Errorf("%s, with output %q", outcome, j.output())
	}
	rig.CheckExplains(c.t, j.report(), "No program was seen to start MPI")
	if subject := j.mail().subject; strings.Contains(subject, "healthy") {
		c.t.Errorf("a job that did nothing is told %q", subject)
	}
}

func sameAsUnprofiled(c cluster) {
	const state = `ulimit -Sn; ulimit -v; umask; grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd | wc -l`
	script := state + "\nsrun -n1 -N1 bash -c \"" + state + "\"\n" + mpirunMPICH + "\n" + srunOpenMPI + " 7 2>/dev/null"
	submit := func(options ...string) job {
		sbatch := `ulimit -Sn 1024; printf '#!/bin/bash\n%s\n' "$0" | sbatch --parsable "$@"`
		return job{c, strings.TrimSpace(c.must(append([]string{"bash", "-c", sbatch, script}, fourRanks(options...)...)...))}
	}
	plain, profiled := submit(), submit(flag)
	if a, b := plain.outcome(), profiled.outcome(); a != b || a != "FAILED|7:0" {
		c.t.Errorf("%s without the option, and %s with it", a, b)
	}
	if plain.output() != profiled.output() || !strings.HasPrefix(plain.output(), "1024\n") ||
		strings.Count(plain.output(), "4 ranks add up") != 2 {
		c.t.Errorf("without the option:\n%s\nwith it:\n%s", plain.output(), profiled.output())
	}
	if worlds := len(profiled.report().Worlds); worlds != 2 {
		c.t.Errorf("%d worlds were profiled, want 2", worlds)
	}
}

func usersPreload(c cluster) {
	c.install("libtool.so", rig.MPICH().Build(c.shell, "libtool.so", "-shared", "-fPIC", rig.App("other_tool.c")))
	for _, j := range []job{
		c.submit(mpirunMPICH, fourRanks(flag, "--export=ALL,LD_PRELOAD="+c.home("libtool.so"))...),
		c.submit("export LD_PRELOAD=$PWD/libtool.so\nsrun -N1 -n1 sleep 2\n"+srunMPICH, fourRanks(flag)...),
	} {
		j.checkRing()
		if count := strings.Count(j.output(), "the other tool saw 10 sends"); count != 4 {
			c.t.Errorf("the user's library ran on %d ranks:\n%s", count, j.output())
		}
	}
}

func goStaysOut(c cluster) {
	for _, option := range []string{"--comment=plain", flag + "=off", flag} {
		j := c.submit(`env | grep -E '^(LD_PRELOAD|COMMPROF_)'; echo ready`, "-w", "node2", option)
		j.waitForOutput("ready")
		profiled, ranGo := option == flag, c.loadsGo("-w", "node2", option)
		if ranGo != profiled || strings.Contains(j.output(), "LD_PRELOAD") != profiled ||
			strings.Contains(j.output(), "COMMPROF_") != profiled {
			c.t.Errorf("with %s, Go ran: %v; output:\n%s", option, ranGo, j.output())
		}
	}
	// Go's start-up would fail under this limit, and so must not happen in sbatch or srun.
	limited := c.must("prlimit", "--as=536870912", "sbatch", "--parsable", flag, "--wrap=ulimit -v; srun sh -c 'ulimit -v'")
	job{c, strings.TrimSpace(limited)}.waitForOutput("524288\n524288\n")
}

func ownerOnly(c cluster) {
	j := c.submit(srunOpenMPI, fourRanks(flag)...)
	j.report()
	// On the head node the socket tells who is asking, and on a compute node MUNGE does.
	for _, host := range []string{"head", "node2"} {
		ask := func(user, id string) rig.Result { return c.as(user).run("-n", host, "commprof", "report", id) }
		for _, user := range []string{"user1", "root"} {
			rig.CheckContains(c.t, ask(user, j.id).Stdout, "own work")
		}
		stranger, absent := ask("user2", j.id), ask("user2", "999999")
		if stranger.Status == 0 || stranger.Stdout != "" || stranger.Stderr != strings.ReplaceAll(absent.Stderr, "999999", j.id) {
			c.t.Errorf("on %s a stranger got %+v, and for no job %+v", host, stranger, absent)
		}
	}
	for _, credential := range []string{"", "Munge nonsense", "Munge " + strings.TrimSpace(c.must("munge", "-s", "something else"))} {
		if _, status := c.fetchAs("head", "head:6830", "/v1/jobs/"+j.id+"/profile", credential); status != "401" {
			c.t.Errorf("credential %q got %q", credential, status)
		}
	}
	if result := c.run("cat", "/etc/commprof/server.password", "/etc/commprof/collector.password"); result.Stdout != "" {
		c.t.Error("a user can read a database password")
	}
}

func off(c cluster) {
	j := c.submit("srun "+flag+"=off sh -c 'echo \"[$LD_PRELOAD]\"; ./ring-openmpi'\n"+srunMPICH, fourRanks(flag)...)
	j.checkRing()
	rig.CheckExplains(c.t, j.report(), "Step 0", "turned off")
	if strings.Count(j.output(), "[]") != 4 {
		c.t.Errorf("the step kept the probe:\n%s", j.output())
	}
}

func noMail(c cluster) {
	j := c.submit(srunOpenMPI, fourRanks(flag+"=nomail")...)
	j.checkRing()
	j.waitForMailState("unwanted")
	if mails := j.mails(); len(mails) != 0 {
		c.t.Errorf("%d mails were sent", len(mails))
	}
}

func addresses(c cluster) {
	for requested, want := range map[string]string{
		"a@lab.test, colleague":     "a@lab.test, colleague@cluster.test",
		"-oQ/tmp":                   "user1@cluster.test",
		"a@lab.test\nBcc: b@x.test": "user1@cluster.test",
	} {
		if got := c.submit("true", flag, "--mail-type=FAIL", "--mail-user="+requested).mail().Get("X-RcptTo"); got != want {
			c.t.Errorf("--mail-user=%q went to %q, want %q", requested, got, want)
		}
	}
}

func hostileName(c cluster) {
	const name = "a|b,'c\" <b>é😀模拟</b>\nBcc: x@y.test"
	j := c.submit(srunOpenMPI, fourRanks(flag, "--job-name="+name)...)
	// Slurm's own database changes the quotes, and is in Latin-1 here.
	rig.CheckContains(c.t, j.report().Job.Name, "a|b,", "<b>é😀模拟", "Bcc: x@y.test")
	mail := j.mail()
	rig.CheckContains(c.t, mail.subject, "a|b,", "<b>é😀模拟")
	if mail.Get("Bcc") != "" || mail.Get("X-RcptTo") != "user1@cluster.test" ||
		strings.Contains(mail.parts["text/html"]+mail.parts[".html"], "<b>é") {
		c.t.Errorf("the name was taken for more than text: %v", mail.Header)
	}
}

func twoPrograms(c cluster) {
	j := c.submit(mpirunOpenMPI+"\n"+mpirunOpenMPI+"\n"+srunMPICH, fourRanks(flag)...)
	if report := j.report(); len(report.Worlds) != 3 || !report.Complete {
		c.t.Errorf("want 3 complete worlds, found %d: %+v", len(report.Worlds), report.NotMeasured)
	}
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "3 MPI runs")
}

func withoutThePlugin(c cluster) {
	launchers := map[string]string{"a": srunOpenMPI, "b": srunMPICH, "c": mpirunOpenMPI, "d": mpirunMPICH}
	var script []string
	for folder, launch := range launchers {
		script = append(script, strings.Replace(launch, "./", "commprof run -o parts-"+folder+" -- ./", 1))
	}
	j := c.submit(strings.Join(script, "\n")+"\ncommprof run -o around -- "+srunOpenMPI, fourRanks()...)
	if outcome := j.outcome(); outcome != "COMPLETED|0:0" {
		c.t.Fatalf("%s:\n%s", outcome, j.output())
	}
	for folder := range launchers {
		rig.CheckExact(c.t, c.shell.Report(c.home("parts-"+folder)), rig.RingTraffic(4))
	}
	rig.CheckExplains(c.t, c.shell.Report(c.home("around")), "ranks 2-3 of ring-openmpi")
	rig.CheckContains(c.t, j.output(), "srun --mpi=pmix commprof run -o around -- ./ring-openmpi commprof report around")
}

// The collector is root, yet must not read for a user what the user cannot.
func symbolsAsUser(c cluster) {
	c.shell.Must("install", "-m", "711", c.home("ring-mpich"), c.home("secret"))
	report := c.submit("./secret", flag).report()
	rig.CheckExplains(c.t, report, "secret", "permission denied")
	for _, site := range rig.OnlyWorld(c.t, report).Sites {
		if site.File != "" || site.Function == "main" {
			c.t.Errorf("an unreadable file gave %+v", site)
		}
	}
}

func nestedOff(c cluster) {
	j := c.submit(`sbatch --wait --profile-comm=off -w node1 -o nested.out --wrap 'echo "[$LD_PRELOAD]"; srun ./ring-openmpi'`,
		flag, "-w", "node1")
	if report := j.report(); len(report.Worlds) != 0 {
		c.t.Errorf("the parent's report has the child's program: %+v", report.Worlds)
	}
	if got := c.must("cat", "nested.out"); got != "[]\n1 ranks add up to 0\n" {
		c.t.Errorf("the child printed %q", got)
	}
}

func stepFromOutside(c cluster) {
	j := c.submit(srunOpenMPI+"; while [ ! -e looked ]; do sleep 0.2; done; sleep 3", fourRanks(flag)...)
	j.waitForOutput("4 ranks add up")
	c.must("srun", "--jobid="+j.id, "--overlap", "-N1", "-n1", "-w", "node1", "touch", "looked")
	j.checkRing()
	rig.CheckExplains(c.t, j.report(), "Step 1", "without --profile-comm")
}
