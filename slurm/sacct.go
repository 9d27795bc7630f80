package slurm

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/profile"
)

const jobsPerCall = 500

// The columns that are asked for.
const (
	columnRawID = iota
	columnID
	columnUID
	columnUser
	columnName
	columnAccount
	columnPartition
	columnState
	columnExitCode
	columnNodes
	columnNodeCount
	columnCPUs
	columnStart
	columnEnd
	columnSuspended
	columnCoreSeconds
	columnAllocated
	columnLargestUse
	columnTotalUse
	columnSubmitLine
	columnCount

	format = "JobIDRaw,JobID,UID,User,JobName,Account,Partition,State,ExitCode,NodeList,NNodes," +
		"AllocCPUS,Start,End,Suspended,CPUTimeRAW,AllocTRES,TRESUsageInMax,TRESUsageInTot,SubmitLine"
)

// Runs returns every run of each job id, oldest first. Start is zero for one that is still pending.
// Each id of a heterogeneous job gives the whole job.
func (c Client) Runs(ctx context.Context, ids []uint32) (map[uint32][]profile.Job, error) {
	return c.wholeJobs(ctx, ids, c.readRuns)
}

func (c Client) wholeJobs(ctx context.Context, ids []uint32,
	read func(context.Context, []uint32, map[uint32][]profile.Job) error) (map[uint32][]profile.Job, error) {
	runs := map[uint32][]profile.Job{}
	if err := read(ctx, ids, runs); err != nil {
		return nil, err
	}
	if err := read(ctx, missingLeaders(runs, ids), runs); err != nil {
		return nil, err
	}
	joinComponents(runs)
	spellOwners(ctx, runs)
	return runs, nil
}

func (c Client) readRuns(ctx context.Context, ids []uint32, runs map[uint32][]profile.Job) error {
	for batch := range slices.Chunk(ids, jobsPerCall) {
		// A job's name can hold any fixed delimiter.
		delimiter := "|" + rand.Text() + "|"
		output, err := c.sacct(ctx, format, "--parsable", "--delimiter="+delimiter, "--jobs="+idList(batch))
		if err != nil {
			return err
		}
		jobs, err := parseAccounting(output, delimiter)
		if err != nil {
			return err
		}
		// Asked for an array's or a heterogeneous job's first id, sacct gives the others too. Another call may have had them.
		fresh := map[uint32][]profile.Job{}
		for _, job := range jobs {
			job.Cluster = c.Cluster
			if _, isComponent := leaderOf(job); isComponent || slices.Contains(batch, job.ID) {
				fresh[job.ID] = appendRun(fresh[job.ID], job)
			}
		}
		for id, found := range fresh {
			if len(found) >= len(runs[id]) {
				runs[id] = found
			}
		}
	}
	return nil
}

func idList(ids []uint32) string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = strconv.FormatUint(uint64(id), 10)
	}
	return strings.Join(list, ",")
}

// appendRun folds a resized job, for which Slurm starts a new record, back into one run.
func appendRun(runs []profile.Job, job profile.Job) []profile.Job {
	last := len(runs) - 1
	if job.State == "RESIZING" {
		job.End = time.Time{}
	}
	if last < 0 || runs[last].State != "RESIZING" {
		return append(runs, job)
	}
	before := runs[last]
	// Slurm may give the new row the job's first start, though its size dates from the end of the row before.
	if rows := before.Allocations; len(rows) > 0 && len(job.Allocations) > 0 {
		job.Allocations[0].Start = rows[len(rows)-1].End
	}
	if before.CPUs > job.CPUs {
		job.CPUs, job.Nodes = before.CPUs, before.Nodes
	}
	job.Start, job.Suspended = before.Start, before.Suspended+job.Suspended
	job.Steps, job.Allocations = slices.Concat(before.Steps, job.Steps), slices.Concat(before.Allocations, job.Allocations)
	runs[last] = job
	return runs
}

// parseAccounting reads rows in which every field, the last too, ends in the delimiter.
func parseAccounting(output, delimiter string) ([]profile.Job, error) {
	fields := strings.Split(output, delimiter)
	if len(fields)%columnCount != 1 || strings.TrimSpace(fields[len(fields)-1]) != "" {
		return nil, fmt.Errorf("sacct printed %d fields, which is not whole rows of %d", len(fields)-1, columnCount)
	}
	var jobs []profile.Job
	for row := range slices.Chunk(fields[:len(fields)-1], columnCount) {
		rawID, step, isStep := strings.Cut(strings.TrimSpace(row[columnRawID]), ".")
		id, err := strconv.ParseUint(rawID, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("sacct printed %q as a job id", row[columnRawID])
		}
		last := len(jobs) - 1
		switch {
		case !isStep:
			job, err := parseJob(uint32(id), row)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, job)
		case step != "extern" && last >= 0 && jobs[last].ID == uint32(id):
			step, _, _ = strings.Cut(step, "+") // a component of a heterogeneous step
			nodes, _ := strconv.Atoi(row[columnNodeCount])
			jobs[last].Steps = append(jobs[last].Steps, profile.AccountedStep{
				ID: step, Nodes: row[columnNodes], NodeCount: nodes, Start: parseTime(row[columnStart]), OutOfMemory: ranOutOfMemory(row),
			})
			if job := &jobs[last]; step == "batch" && job.End.IsZero() && !parseTime(row[columnEnd]).Before(job.Start) {
				job.ScriptEnd = scriptEndOf(row)
			}
		}
	}
	for i := range jobs {
		startFromSteps(&jobs[i])
	}
	return jobs, nil
}

// scriptEndOf reads a batch step's row. That says "cancelled" for a time limit and for preemption too.
func scriptEndOf(row []string) profile.ScriptEnd {
	end := profile.ScriptEnd{At: parseTime(row[columnEnd]), State: row[columnState], ExitCode: row[columnExitCode]}
	if strings.HasPrefix(end.State, "CANCELLED") {
		end.State = profile.UnknownState
	}
	return end
}

// startFromSteps mends the record of a run that began and was requeued while slurmdbd was down: Slurm leaves it with no start.
func startFromSteps(job *profile.Job) {
	if !job.Start.IsZero() || job.End.IsZero() {
		return
	}
	var widest profile.AccountedStep
	for _, step := range job.Steps {
		if !step.Start.IsZero() && (job.Start.IsZero() || step.Start.Before(job.Start)) {
			job.Start = step.Start
		}
		if step.NodeCount > widest.NodeCount {
			widest = step
		}
	}
	if job.Nodes == "None assigned" && widest.NodeCount > 0 {
		job.Nodes = widest.Nodes
	}
}

func parseJob(id uint32, row []string) (profile.Job, error) {
	uid, err := strconv.ParseUint(row[columnUID], 10, 32)
	if err != nil {
		return profile.Job{}, fmt.Errorf("sacct printed %q as the uid of job %d", row[columnUID], id)
	}
	state, _, _ := strings.Cut(row[columnState], " ") // "CANCELLED by 1001"
	cpus, _ := strconv.Atoi(row[columnCPUs])
	job := profile.Job{
		ID: id, DisplayID: row[columnID], UID: uint32(uid), User: row[columnUser], Name: row[columnName],
		Account: row[columnAccount], Partition: row[columnPartition], State: state, ExitCode: row[columnExitCode],
		Nodes: row[columnNodes], CPUs: cpus, Start: parseTime(row[columnStart]), End: parseTime(row[columnEnd]),
		Submission: submissionOf(row[columnSubmitLine]),
	}
	if nodes, _ := strconv.ParseUint(row[columnNodeCount], 10, 64); nodes > 0 {
		job.NodeMemory = uint64(memoryOf(row[columnAllocated])) / nodes
	}
	if coreSeconds, err := strconv.ParseUint(row[columnCoreSeconds], 10, 64); err == nil && !job.Start.IsZero() {
		job.Suspended = timeUsed(row[columnSuspended])
		job.Allocations = []profile.Allocation{{CPUs: cpus, Start: job.Start, End: job.End, CoreSeconds: float64(coreSeconds)}}
	}
	return job, nil
}

// parseTime returns zero for "Unknown" and "None".
func parseTime(field string) time.Time {
	seconds, err := strconv.ParseInt(field, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// ranOutOfMemory reads a step's row. Slurm names the cause only where a cgroup did the killing. Where
// it polls instead (OverMemoryKill), it cancels the step, and only the figures tell why.
func ranOutOfMemory(row []string) bool {
	if row[columnState] == "OUT_OF_MEMORY" {
		return true
	}
	allocated := memoryOf(row[columnAllocated])
	nodes, _ := strconv.ParseFloat(row[columnNodeCount], 64)
	return strings.HasPrefix(row[columnState], "CANCELLED") && row[columnExitCode] == "0:9" && allocated > 0 &&
		max(memoryOf(row[columnLargestUse])*nodes, memoryOf(row[columnTotalUse])) > allocated
}

// memoryOf returns the bytes in a list such as "cpu=4,mem=1.50G,node=2", or 0.
func memoryOf(resources string) float64 {
	for resource := range strings.SplitSeq(resources, ",") {
		if amount, is := strings.CutPrefix(resource, "mem="); is {
			number := strings.TrimRight(amount, "KMGTP")
			value, _ := strconv.ParseFloat(number, 64)
			return value * math.Pow(1024, float64(1+strings.IndexAny("KMGTP", amount[len(number):])))
		}
	}
	return 0
}
