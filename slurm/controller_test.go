package slurm

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/profile"
)

func TestTheControllersRecordOfAJob(t *testing.T) {
	shown := func(ids, state, nodes string) record {
		return record{
			"JobId=9 " + ids + "JobName=a ArrayJobId=1\n   JobState=FAILED", "UserId=Ann(1001) GroupId=lab(100) MCS_label=N/A",
			"Priority=1 Nice=0 Account=dark matter QOS=normal", "JobState=" + state + " Reason=None Dependency=(null)",
			"Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=3:0", "RunTime=00:01:00 TimeLimit=UNLIMITED TimeMin=N/A",
			"StartTime=1000 EndTime=1100 Deadline=N/A", "Partition=main AllocNode:Sid=head:0", "ReqNodeList=(null) ExcNodeList=(null)",
			"NodeList=" + nodes, "NumNodes=2 NumCPUs=8 NumTasks=8 CPUs/Task=1",
		}
	}
	job := func(id, state, nodes string) profile.Job {
		return profile.Job{
			ID: 9, DisplayID: id, UID: 1001, User: "Ann", Name: "a ArrayJobId=1\n   JobState=FAILED", Account: "dark matter",
			Partition: "main", State: state, Nodes: nodes,
		}
	}
	running, ended := job("9", "COMPLETING", "n[1-2]"), job("7_2", "TIMEOUT", "n[1-2]")
	running.CPUs, running.Start = 8, time.Unix(1000, 0)
	ended.CPUs, ended.Start, ended.End, ended.Suspended, ended.ExitCode = 8, running.Start, time.Unix(1100, 0), 40*time.Second, "3:0"
	for ids, want := range map[string]profile.Job{
		"": running, "ArrayJobId=7 ArrayTaskId=2 ": ended,
		"HetJobId=8 HetJobOffset=1 ": job("8+1", "PENDING", ""), "ArrayJobId=9 ArrayTaskId=3 ": job("9_3", "CANCELLED", ""),
	} {
		nodes := want.Nodes
		if nodes == "" {
			nodes = "(null)"
		}
		if got, isJob := jobOf(shown(ids, want.State, nodes)); !isJob || !cmp.Equal(got, want) {
			t.Error(cmp.Diff(want, got))
		}
	}
}
