package overview

import (
	"strings"
	"testing"

	"commprof/analysis/centre"
	"commprof/report"
)

// Scripts count columns, so a new one goes at the end.
func TestColumnsKeepTheirPlaces(t *testing.T) {
	const figures = "jobs,mpi_jobs,incomplete_jobs,core_hours,judged_core_hours,lost_core_hours,lost_share,mpi_share," +
		"wait_share,point_to_point_share,collective_share,io_share,load_balance,parallel_efficiency,bytes_sent," +
		"messages_per_rank_second,mean_message_bytes,ipc,flops_per_rank_second"
	const buckets = ",compute_core_share,mpi_wait_core_share,mpi_transfer_core_share,mpi_startup_core_share,thread_wait_core_share," +
		"io_core_share,asleep_core_share,queued_core_share,unused_core_share,unknown_core_share,sampled_core_share"
	const use = "jobs,users,core_hours,share"
	summary := invented(1, true, func(*centre.Record) {})
	for table, want := range map[string]string{
		"groups":    "application," + figures + buckets,
		"total":     "cluster," + figures + ",all_core_hours,profiled_share" + buckets,
		"findings":  "finding," + figures + buckets,
		"days":      "day," + figures + buckets,
		"functions": "function," + use + ",calls,rank_hours",
		"libraries": "library," + use,
		"bindings":  "binding," + use,
		"nodes":     "node,jobs,troubled_jobs,slow_jobs,fabric_error_jobs,fabric_errors,users,last_trouble",
	} {
		if got, _, _ := strings.Cut(rendered(t, summary, report.CSV, table), "\n"); got != want {
			t.Errorf("%s has the headings %s", table, got)
		}
	}
}
