package slurm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/profile"
)

// Task is one run of an array's task. Start is zero if it never began, and End if it is not over.
type Task struct {
	ID, UID            uint32
	DisplayID          string
	Submit, Start, End time.Time
}

// QueuedArrays returns those of the arrays that the controller still has a task of, pending or running.
func (c Client) QueuedArrays(ctx context.Context, ids []uint32) (map[uint32]bool, error) {
	queued := map[uint32]bool{}
	for batch := range slices.Chunk(ids, jobsPerCall) {
		output, err := c.squeue(ctx, "%F", idList(batch))
		if err != nil {
			return nil, err
		}
		maps.Copy(queued, idsIn(output))
	}
	return queued, nil
}

func idsIn(output string) map[uint32]bool {
	ids := map[uint32]bool{}
	for field := range strings.FieldsSeq(output) {
		if id, err := strconv.ParseUint(field, 10, 32); err == nil {
			ids[uint32(id)] = true
		}
	}
	return ids
}

// Tasks returns what accounting has of every array that had one of the ids, by id.
func (c Client) Tasks(ctx context.Context, ids []uint32) (map[uint32][]Task, error) {
	tasks := map[uint32][]Task{}
	for batch := range slices.Chunk(ids, jobsPerCall) {
		output, err := c.sacct(ctx, "JobIDRaw,UID,JobID,Submit,Start,End", "--allocations", "--parsable2", "--jobs="+idList(batch))
		if err == nil {
			err = parseTasks(output, tasks)
		}
		if err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

func parseTasks(output string, tasks map[uint32][]Task) error {
	for line := range strings.Lines(output) {
		var task Task
		fields := strings.Split(strings.TrimSpace(line), "|")
		if _, err := fmt.Sscanf(line, "%d|%d|", &task.ID, &task.UID); err != nil || len(fields) != 6 {
			return fmt.Errorf("sacct printed %q as an array's task", line)
		}
		task.DisplayID, task.Submit, task.Start, task.End = fields[2], parseTime(fields[3]), parseTime(fields[4]), parseTime(fields[5])
		if array := profile.ArrayOf(task.DisplayID); array != 0 {
			tasks[array] = append(tasks[array], task)
		}
	}
	return nil
}
