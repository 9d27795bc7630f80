package slurm

import "testing"

func TestRanOutOfMemory(t *testing.T) {
	for _, c := range []struct {
		state, allocated, largest, total string
		want                             bool
	}{
		{"OUT_OF_MEMORY", "", "", "", true},
		{"CANCELLED by 0", "cpu=4,mem=1000M,node=2", "mem=847436K,vmem=9G", "mem=900M", true},
		{"CANCELLED by 1001", "mem=1.50G", "mem=400M", "cpu=00:01:00,mem=1600M", true},
		{"CANCELLED by 0", "mem=1G", "mem=500000000,vmem=9G", "mem=900M", false},
		{"CANCELLED by 0", "cpu=4,node=2", "mem=1G", "mem=2G", false},
		{"COMPLETED", "mem=1G", "mem=2G", "mem=2G", false},
	} {
		row := make([]string, columnCount)
		row[columnState], row[columnExitCode], row[columnNodeCount] = c.state, "0:9", "2"
		row[columnAllocated], row[columnLargestUse], row[columnTotalUse] = c.allocated, c.largest, c.total
		if ranOutOfMemory(row) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestAJobsMemoryIsThatOfANode(t *testing.T) {
	for allocated, want := range map[string]uint64{"cpu=4,mem=3G,node=2": 3 << 29, "cpu=4,node=2": 0, "": 0} {
		row := make([]string, columnCount)
		row[columnUID], row[columnNodeCount], row[columnAllocated] = "1000", "2", allocated
		if job, err := parseJob(1, row); err != nil || job.NodeMemory != want {
			t.Errorf("%q gave %d, %v", allocated, job.NodeMemory, err)
		}
	}
}
