package tuning

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/google/go-cmp/cmp"

	"commprof/profile"
)

const (
	class20kB  = 16
	class100kB = 18
)

// worldOf has four ranks in a chain that spend half of 10 s in one call.
func worldOf(library, nodes, call string, class profile.SizeClass, settings profile.Settings) *profile.World {
	cell := profile.Cell{
		CellKey: profile.CellKey{Call: call, Family: profile.FamilySend, SizeClass: class}, Count: 4000, Bytes: 1e8, Time: 20 * time.Second,
	}
	if !strings.HasSuffix(call, "end") {
		cell.Family, cell.Comm = profile.FamilyCollective, profile.Comm{Size: 4}
	}
	world := &profile.World{Library: library, Size: 4, Settings: settings, Cells: []profile.Cell{cell}}
	for rank, node := range nodes {
		world.Ranks = append(world.Ranks, profile.Rank{
			Rank: rank, Node: string(node), Run: 10 * time.Second, Calls: []profile.CallTotal{{Call: call, Time: 5 * time.Second}},
			Peers: []profile.Peer{{To: min(3, rank+1)}},
		})
	}
	return world
}

func pairs(text string) map[string]string {
	values := map[string]string{}
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		values[name] = value
	}
	return values
}

func TestWhatIsTriedFirst(t *testing.T) {
	const (
		four, five, mpich = "Open MPI v4.1.4", "Open MPI v5.0.8", "MPICH Version: 4.0.2"

		ob1 = "btl_vader_eager_limit=4096 btl_vader_max_send_size=32768 " +
			"btl_vader_segment_size=4194304 btl_tcp_eager_limit=65536 btl_tcp_max_send_size=262144 "
		sm  = "btl_sm_eager_limit=4096 btl_vader_eager_limit=4096"
		han = "coll_tuned_bcast_algorithm=ignore coll_tuned_alltoall_algorithm=ignore " +
			"coll_tuned_use_dynamic_rules=false coll_tuned_priority=30 coll_han_priority=35 "
		ch4 = "MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE=8192 MPIR_CVAR_CH4_PACK_BUFFER_SIZE=16384 " +
			"MPIR_CVAR_CH4_IPC_CMA_P2P_THRESHOLD=8192 MPIR_CVAR_CH3_EAGER_MAX_MSG_SIZE=1"

		vader = "btl_vader_eager_limit=131136 btl_vader_max_send_size=131136 btl_vader_segment_size=20981760"
		tcp   = "btl_tcp_eager_limit=131136"
	)
	both, ucx := profile.Settings{Components: []string{"btl_vader", "btl_tcp"}}, profile.Settings{Components: []string{"pml_ucx"}}
	oldName := profile.Settings{Components: []string{"btl_sm", "btl_vader"}, Environment: pairs("OMPI_MCA_btl_vader_eager_limit=4096")}
	forced := profile.Settings{Forced: pairs("coll_tuned_bcast_algorithm=binomial")}
	lone := worldOf(four, "aaaa", "MPI_Bcast", 3, both)
	lone.Cells[0].Count = 4
	for name, test := range map[string]struct {
		world    *profile.World
		controls string
		want     []string // the first choices, without OMPI_MCA_
	}{
		"one node":         {worldOf(four, "aaaa", "MPI_Send", class100kB, both), ob1, []string{vader}},
		"a rank to a node": {worldOf(four, "abab", "MPI_Send", class100kB, both), ob1, []string{tcp}},
		"both paths":       {worldOf(four, "aabb", "MPI_Send", class100kB, both), ob1, []string{tcp + " " + vader, vader, tcp}},
		"unseen ranks":     {worldOf(four, "a", "MPI_Send", class100kB, both), ob1, []string{tcp}},
		"TCP within a node": {worldOf(four, "aaaa", "MPI_Send", class100kB, profile.Settings{Components: []string{"btl_tcp"}}),
			ob1, []string{tcp}},
		"eager already": {worldOf(four, "abab", "MPI_Send", class20kB, both), ob1, []string{"btl_tcp_eager_limit=16384"}},
		"UCX": {worldOf(four, "aabb", "MPI_Send", class20kB, ucx),
			ob1, []string{"UCX_RNDV_THRESH=32768", "UCX_RNDV_THRESH=16384"}},
		"the old name is set": {worldOf(five, "aaaa", "MPI_Send", class20kB, oldName),
			sm, []string{"btl_sm_eager_limit=32832 btl_vader_eager_limit=32832"}},
		"not in MPI_T":  {worldOf(four, "aabb", "MPI_Send", class20kB, both), "", nil},
		"synchronous":   {worldOf(four, "aabb", "MPI_Ssend", class20kB, both), ob1, nil},
		"tiny messages": {worldOf(four, "aabb", "MPI_Send", 5, both), ob1, nil},
		"huge messages": {worldOf(four, "aabb", "MPI_Send", 28, both), ob1, nil},
		"one long wait": {lone, han, nil},
		"han across nodes": {worldOf(five, "aabb", "MPI_Bcast", 3, both), han,
			[]string{"coll_han_priority=0", "coll_han_priority=0 coll_tuned_bcast_algorithm=binomial coll_tuned_use_dynamic_rules=1"}},
		"han on one node": {worldOf(five, "aaaa", "MPI_Bcast", 3, both), han,
			[]string{"coll_tuned_bcast_algorithm=binomial coll_tuned_use_dynamic_rules=1"}},
		"han lacks the call": {worldOf(five, "aabb", "MPI_Alltoall", 3, both), han,
			[]string{"coll_tuned_alltoall_algorithm=pairwise coll_tuned_use_dynamic_rules=1"}},
		"han is off": {worldOf(four, "aabb", "MPI_Bcast", 3, both), han + "coll_han_priority=0", []string{"coll_han_priority=35"}},
		"a rules file": {worldOf(four, "aaaa", "MPI_Bcast", 3, both),
			han + "coll_tuned_use_dynamic_rules=true coll_tuned_dynamic_rules_filename=f",
			[]string{"coll_tuned_bcast_algorithm=binomial coll_tuned_dynamic_rules_filename="}},
		"forced already": {worldOf(four, "aaaa", "MPI_Bcast", 3, forced),
			han + "coll_tuned_use_dynamic_rules=true coll_tuned_bcast_algorithm=binomial",
			[]string{"coll_tuned_bcast_algorithm=ignore", "coll_tuned_bcast_algorithm=knomial"}},
		"MPICH's cells": {worldOf(mpich, "aaaa", "MPI_Send", class20kB, profile.Settings{Device: "ch4:ofi"}), ch4,
			[]string{
				"MPIR_CVAR_CH4_IPC_CMA_P2P_THRESHOLD=32896 MPIR_CVAR_CH4_PACK_BUFFER_SIZE=32896 " +
					"MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE=32896",
			}},
		"MPICH's device": {worldOf(mpich, "aabb", "MPI_Bcast", 3, profile.Settings{}),
			"MPIR_CVAR_BCAST_INTRA_ALGORITHM=0 MPIR_CVAR_BCAST_DEVICE_COLLECTIVE=1 MPIR_CVAR_DEVICE_COLLECTIVES=0",
			[]string{"MPIR_CVAR_BCAST_DEVICE_COLLECTIVE=0 MPIR_CVAR_BCAST_INTRA_ALGORITHM=binomial MPIR_CVAR_DEVICE_COLLECTIVES=percoll"}},
	} {
		known, err := libraryNamed(profile.LibraryName(test.world.Library))
		knobs := known.knobs(test.world, pairs(test.controls))
		if err != nil || len(knobs) != min(1, len(test.want)) || len(knobs) > 0 && len(knobs[0].Choices) < len(test.want) {
			t.Errorf("%s: %v %+v", name, err, knobs)
			continue
		}
		for i, want := range test.want {
			got := map[string]string{}
			for name, value := range knobs[0].Choices[i].Settings {
				got[strings.TrimPrefix(name, "OMPI_MCA_")] = value
			}
			if difference := cmp.Diff(pairs(want), got); difference != "" {
				t.Errorf("%s, choice %d:\n%s", name, i, difference)
			}
		}
	}
	if _, err := libraryNamed("Intel(R) MPI Library 2021.17"); err == nil || !strings.Contains(err.Error(), "Intel") {
		t.Error(err)
	}
}

func TestSettingsThatARunIgnored(t *testing.T) {
	world := worldOf("", "a", "MPI_Send", 1, profile.Settings{Environment: pairs("A=1 OMPI_MCA_limit=9"), EagerLimits: pairs("limit=4")})
	for wanted, want := range map[string]Fault{
		"A=1 EMPTY=":       {},
		"A=2":              {Kind: SetBack, Variable: "A", Value: "1"},
		"B=1":              {Kind: NotReached, Variable: "B"},
		"OMPI_MCA_limit=9": {Kind: Overruled, Variable: "limit", Value: "4"},
	} {
		if got := Ignored(world, pairs(wanted)); got != want {
			t.Errorf("%s: %+v", wanted, got)
		}
	}
}

// Log ratios of 0.1 to 0.5 have a mean of 0.3 and a standard error of 0.0707. Student's table has 6.758 for 4 degrees and 99.75%.
func TestTheIntervalOfFivePairs(t *testing.T) {
	var runs []Pair
	for i := range 5 {
		runs = append(runs, Pair{Default: math.Exp(float64(i+1) / 10), Tuned: 1})
	}
	gain, reach := GainOf(runs), 6.758*0.07071
	for got, logRatio := range map[float64]float64{gain.Share: 0.3, gain.Low: 0.3 - reach, gain.High: 0.3 + reach} {
		if want := 1 - math.Exp(-logRatio); math.Abs(got-want) > 1e-3 {
			t.Errorf("%+v has %g for %g", gain, got, want)
		}
	}
}

func TestTheVariablesFileHasNoUnknownKey(t *testing.T) {
	if read, err := toml.Decode(variablesFile, &struct{ Library []library }{}); err != nil || len(read.Undecoded()) > 0 {
		t.Error(err, read.Undecoded())
	}
}
