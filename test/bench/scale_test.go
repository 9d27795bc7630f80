package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"commprof/profile"
	"commprof/test/rig"
)

const (
	simulatedNodes = 1000
	firstLargeID   = 500_000
	firstSmallID   = 600_000
	// insideVariable makes the benchmark's binary the simulated nodes, on the cluster's head. It holds the cluster's folder.
	insideVariable = "COMMPROF_BENCH_CLUSTER"
)

// BenchmarkScale puts simulated nodes, which run the collector's own spool and upload, beside the real server, Slurm, MariaDB and SMTP.
func BenchmarkScale(b *testing.B) {
	if scratch := os.Getenv(insideVariable); scratch != "" {
		measureScale(b, scratch)
		return
	}
	c := rig.StartCluster(b, "bench")
	// The daemons get their default waits, and the server an sacct that counts its calls.
	c.OnNode("head", `sed -i '/^poll\|^deadline\|^nodes/d' /etc/commprof/commprof.toml; cd `+c.Scratch+`/install/bin
		printf '#!/bin/sh\necho >>/run/scratch/sacct-calls\nexec /usr/bin/sacct "$@"\n' >sacct
		chmod 755 sacct; install -m 666 /dev/null /run/scratch/sacct-calls`)
	for _, daemon := range []string{"server", "collector"} {
		c.Must(rig.Ctl(), "stop", daemon)
		c.Must(rig.Ctl(), "start", daemon)
	}
	c.Must("install", "-m", "755", rig.OpenMPI().Build(c.Shell, "ring", rig.App("ring.c")),
		filepath.Join(c.Scratch, "home", "root", "ring"))
	inside := exec.Command(rig.Ctl(), "exec", "env", insideVariable+"="+c.Scratch,
		os.Args[0], "-test.run=^$", "-test.bench=Scale", "-test.benchtime=1x")
	inside.Env, inside.Stdout, inside.Stderr = append(os.Environ(), "COMMPROF_CLUSTER=bench"), os.Stdout, os.Stderr
	if err := inside.Run(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
}

// head is the cluster, seen from inside.
type head struct {
	*testing.B
	scratch string
}

func (h head) sh(script string) string {
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		h.Fatalf("%v: %s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func (h head) sql(statements string) string {
	command := exec.Command("mariadb", "--no-defaults", "--socket=/run/mariadb.sock", "-N", "commprof")
	command.Stdin = strings.NewReader(statements)
	output, err := command.CombinedOutput()
	if err != nil {
		h.Fatalf("%v: %s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func (h head) status(name string) int {
	value, _ := strconv.Atoi(h.sql("SELECT variable_value FROM information_schema.global_status WHERE variable_name = '" + name + "'"))
	return value
}

func (h head) until(what string, holds func() bool) {
	for deadline := time.Now().Add(10 * time.Minute); !holds(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (h head) mails() int {
	files, _ := os.ReadDir(filepath.Join(h.scratch, "mail", "new"))
	return len(files)
}

// load is what one case cost, from the jobs' end to the last mail.
type load struct {
	seconds                           float64
	sacct                             []float64 // a user's waits, in milliseconds
	calls, connections, refused, lost int
}

// watch asks sacct five times a second, as a user would, while the jobs end and are mailed.
func (h head) watch(work func()) (l load) {
	h.sql("FLUSH STATUS")
	h.sh(": >/run/scratch/sacct-calls")
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			began := time.Now()
			if output, err := exec.Command("/usr/bin/sacct", "-nXj1", "-oJobID").Output(); err != nil ||
				strings.TrimSpace(string(output)) != "1" {
				l.lost++
			}
			l.sacct = append(l.sacct, time.Since(began).Seconds()*1e3)
			select {
			case <-done:
				return
			case <-time.After(200 * time.Millisecond):
			}
		}
	}()
	began := time.Now()
	work()
	seconds := time.Since(began).Seconds()
	close(done)
	<-stopped
	slices.Sort(l.sacct)
	l.seconds, l.connections, l.refused = seconds, h.status("Max_used_connections"), h.status("Connection_errors_max_connections")
	l.calls, _ = strconv.Atoi(h.sh("wc -l </run/scratch/sacct-calls"))
	return l
}

func measureScale(b *testing.B, scratch string) {
	h := head{b, scratch}
	var slowest float64
	for i := range 5 {
		ended, _ := strconv.ParseFloat(
			h.sh(`sbatch --wait --quiet --profile-comm -N2 -n4 -o out `+
				`--wrap 'OMPI_ALLOW_RUN_AS_ROOT=1 srun ./ring; date +%s.%N' >/dev/null & wait; tail -1 out`), 64)
		h.until("the real job is mailed", func() bool { return h.mails() > i })
		arrived, _ := strconv.ParseFloat(h.sh(`stat -c %.3Y `+scratch+`/mail/new/* | sort -n | tail -1`), 64)
		slowest = max(slowest, arrived-ended)
	}
	nodes := startNodes(b)
	idle := h.watch(func() { time.Sleep(10 * time.Second) })

	rows := []string{"\tto the last mail, s\tlimit, s\tsacct calls\tmost connections\trefused\tsacct, median ms\t95%, ms\tx idle"}
	add := func(name string, l load, limit float64) {
		middle := func(l load) float64 { return l.sacct[len(l.sacct)/2] }
		rows = append(rows, fmt.Sprintf("%s\t%.1f\t%.0f\t%d\t%d\t%d\t%.0f\t%.0f\t%.1f",
			name, l.seconds, limit, l.calls, l.connections, l.refused+l.lost,
			middle(l), l.sacct[len(l.sacct)*95/100], middle(l)/middle(idle)))
		if l.seconds > limit || l.refused+l.lost > 0 {
			b.Errorf("over a limit: %s", rows[len(rows)-1])
		}
	}
	add("idle", idle, 11)
	rows[1] = regexp.MustCompile(`^idle\t[^\t]*\t[^\t]*`).ReplaceAllString(rows[1], "idle\t-\t-")
	add("1 job of 128,000 ranks on 1,000 nodes", h.endJobs(nodes, []*profile.Profile{stencilJob([3]int{50, 64, 40})}, firstLargeID), 60)
	add("1,000 jobs of 128 ranks",
		h.endJobs(nodes, slices.Repeat([]*profile.Profile{stencilJob([3]int{4, 4, 8})}, simulatedNodes), firstSmallID), 120)
	if rows = append(rows, fmt.Sprintf("a real job of 4 ranks, slowest of 5\t%.1f\t10\t\t\t\t\t\t", slowest)); slowest > 10 {
		b.Errorf("over a limit: %s", rows[len(rows)-1])
	}
	printTable(b, rows)
	fmt.Println("Stored, MB:", h.sql(fmt.Sprintf("SELECT ROUND(AVG(profile_bytes) / 1e6, "+
		"3) FROM commprof_run WHERE job_id >= %d GROUP BY job_id >= %d", firstLargeID, firstSmallID)))
	fmt.Println("The server's peak memory:",
		h.sh("awk '/VmHWM/ { print int($2 / 1024), \"MiB\" }' /proc/$(cat "+scratch+"/pid/server-head)/status"))
}

// endJobs starts the jobs on the nodes and in accounting, waits until the server knows them, and then ends them all at once.
func (h head) endJobs(nodes []simulatedNode, jobs []*profile.Profile, firstID int) load {
	start, mails := time.Now().Add(-stencilLength).Truncate(time.Second), h.mails()
	var shares []share
	var accounting strings.Builder
	for i, job := range jobs {
		first := len(shares)
		shares = append(shares, sharesOf(job, uint32(firstID+i), nodes[first:], start)...)
		fmt.Fprintf(&accounting,
			`INSERT INTO slurm_acct_db.test_job_table (job_db_inx, id_job, id_user, id_group, job_name, state, nodelist, nodes_alloc,
				time_submit, time_eligible, time_start, tres_alloc, cpus_req, id_assoc, id_resv, id_wckey,
				het_job_id, het_job_offset, state_reason_prev, priority, test_job_table.partition)
				VALUES (%[1]d, %[1]d, %[7]d, %[7]d, 'stencil', 1, 'sim[%[2]d-%[3]d]', %[4]d, %[5]d, %[5]d, %[5]d,
				'1=%[6]d,4=%[4]d', %[6]d, 0, 0, 0, 0, 4294967294, 0, 1, 'main');
			INSERT INTO slurm_acct_db.test_step_table
				(job_db_inx, id_step, nodelist, nodes_alloc, state, step_name, task_cnt, time_start, tres_alloc)
				VALUES (%[1]d, 0, 'sim[%[2]d-%[3]d]', %[4]d, 1, 'stencil', %[6]d, %[5]d, '1=%[6]d,4=%[4]d');`,
			firstID+i, first, len(shares)-1, len(shares)-first, start.Unix(), job.Job.CPUs, simulatedUser)
	}
	h.sql(accounting.String())
	ours := fmt.Sprintf(" BETWEEN %d AND %d", firstID, firstID+len(jobs)-1)
	each(h.B, shares, share.begin)
	h.until("the server knows the jobs", func() bool {
		return h.sql("SELECT COUNT(mail_to) FROM commprof_run WHERE job_id"+ours+
			"; SELECT COUNT(*) FROM commprof_part WHERE job_id"+ours) == fmt.Sprint(len(jobs), "\n", len(shares))
	})

	l := h.watch(func() {
		h.sql(`UPDATE slurm_acct_db.test_job_table SET state = 3, time_end = UNIX_TIMESTAMP() WHERE job_db_inx` + ours +
			`; UPDATE slurm_acct_db.test_step_table SET state = 3, time_end = UNIX_TIMESTAMP() WHERE job_db_inx` + ours)
		each(h.B, shares, share.end)
		h.until("the jobs are mailed", func() bool { return h.mails() >= mails+len(jobs) })
	})
	stored := h.sql("SELECT SUM(ranks), SUM(incomplete_jobs) FROM commprof_record WHERE job_id" + ours)
	if want := fmt.Sprint(len(shares)*ranksPerNode, "\t0"); stored != want || h.mails() != mails+len(jobs) {
		h.Errorf("the ranks and incomplete jobs are %q, want %q; %d mails came", stored, want, h.mails()-mails)
	}
	return l
}
