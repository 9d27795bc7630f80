package chaos

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/slurm"
	"commprof/test/rig"
)

func gather(c rig.Cluster, faults []fault) evidence {
	seen := evidence{
		runs: endedRuns(c), mails: map[string][]delivery{}, faults: faults,
		slurmdLogs: map[string]string{"node1": read(c, "log/slurmd-node1.log"), "node2": read(c, "log/slurmd-node2.log")},
		badNodes:   badNodes(c), controllerLog: read(c, "log/slurmctld-head.log"),
	}
	if !strings.Contains(seen.controllerLog, "_slurm_rpc_submit_batch_job") {
		c.T.Error("the controller's log is missing, or says too little to show a node's fall")
	}
	for _, mail := range c.Mails() {
		to := mail.Header.Get("X-RcptTo")
		seen.mails[to] = append(seen.mails[to], delivery{mail.Header.Get("Message-ID"), mail.Arrived})
	}
	return seen
}

func read(c rig.Cluster, path string) string {
	content, _ := os.ReadFile(filepath.Join(c.Scratch, path))
	return string(content)
}

// badNodes lists those that are out of service now. One that came back by itself is only in the controller's log.
func badNodes(c rig.Cluster) (bad []string) {
	for line := range strings.Lines(c.OnNode("head", "sinfo -hN -t drain,down,fail -o '%N is %T: %E'")) {
		bad = append(bad, strings.TrimSpace(line))
	}
	return bad
}

// endedRuns reads the controller's own log of completions, which no fault reaches.
func endedRuns(c rig.Cluster) map[string][]run {
	reports, billed, runs := storedReports(c), billedCoreSeconds(c), map[string][]run{}
	for line := range strings.Lines(read(c, "log/jobs.log")) {
		fields := map[string]string{}
		for field := range strings.FieldsSeq(line) {
			key, value, _ := strings.Cut(field, "=")
			fields[key] = value
		}
		r := run{
			id: fields["JobId"], state: fields["JobState"], code: fields["ExitCode"], output: read(c, "home/user1/"+fields["JobId"]+".out"),
		}
		r.nodes = slurm.ExpandHosts(fields["NodeList"])
		if r.state == "PENDING" {
			r.state = "REQUEUED"
		}
		const layout = "2006-01-02T15:04:05"
		r.start, _ = time.ParseInLocation(layout, fields["StartTime"], time.Local)
		r.end, _ = time.ParseInLocation(layout, fields["EndTime"], time.Local)
		r.billed, r.isAccounted = billed[fmt.Sprint(r.id, " ", r.start.Unix())]
		// A run that Slurm has lost starts with its first step.
		for at := r.start; r.report == nil && !at.After(r.end); at = at.Add(time.Second) {
			r.report = reports[fmt.Sprint(r.id, " ", at.Unix())]
		}
		runs[fields["Name"]] = append(runs[fields["Name"]], r)
	}
	return runs
}

// billedCoreSeconds goes by each run's job id and start.
func billedCoreSeconds(c rig.Cluster) map[string]float64 {
	billed := map[string]float64{}
	for line := range strings.Lines(c.OnNode("head", "SLURM_TIME_FORMAT=%s sacct -aDXPn -S now-1days -o JobIDRaw,Start,CPUTimeRAW,End")) {
		if fields := strings.Split(strings.TrimSpace(line), "|"); fields[3] != "Unknown" {
			billed[fields[0]+" "+fields[1]], _ = strconv.ParseFloat(fields[2], 64)
		}
	}
	return billed
}

// storedReports gives each by its job's id and start. It reads the database, as `commprof report` shows only a job's last run.
func storedReports(c rig.Cluster) map[string]*summary.Report {
	reports := map[string]*summary.Report{}
	rows := c.SQL("SELECT GROUP_CONCAT(HEX(data) ORDER BY sequence SEPARATOR '') FROM commprof_run_chunk GROUP BY owner")
	for row := range strings.FieldsSeq(rows) {
		data, _ := hex.DecodeString(row)
		stored, err := profile.Decode(bytes.NewReader(data))
		if err != nil {
			c.T.Fatalf("a stored profile is unreadable: %v", err)
		}
		reports[fmt.Sprint(stored.Job.ID, " ", stored.Job.Start.Unix())] = summary.Of(stored)
	}
	return reports
}
