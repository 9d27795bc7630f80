package machine

import (
	"strings"
	"testing"
	"time"

	"commprof/internal/units"

	"github.com/google/go-cmp/cmp"
)

const everything = `
name = "a \"test\""
cpu_speed = 2

[calibration]
date = 2026-01-31T10:00:00Z
library = "MPICH"
hosts = ["a", "b"]

[placement]
ranks_per_node = 8
order = "cyclic"
nodes_per_cluster = 2

[node]
latency = "0.5 µs"
bandwidth = "10GB/s"
send_overhead = "100ns"
receive_rate = "4GiB/s"
eager_limit = 4096
buses = 3

[[node.range]]
from = "4KiB"
latency = "2us"
send_overhead = 0

[node.collectives]
allreduce = {fan_in = "LOG", fan_out = "linear 2max"}
default = {fan_in = "none"}

[wan]
latency = "1.5ms"
bandwidth = "infinite"
links = 0
link_bandwidth = "1Gbit/s"
burst = "32kB"
flight = [["0", "10ms"], ["20ms", "0"]]
`

func TestAFileIsReadAndWrittenBack(t *testing.T) {
	receive := Overhead{Rate: 4 << 30}
	want := &Model{
		Name: `a "test"`, CPUSpeed: 2, Placement: Placement{RanksPerNode: 8, Cyclic: true, NodesPerCluster: 2},
		Calibration: Calibration{Date: time.Date(2026, 1, 31, 10, 0, 0, 0, time.UTC), Library: "MPICH", Hosts: []string{"a", "b"}},
		Node: Level{
			Ranges:     []Range{{0, 500, 10e9, Overhead{Fixed: 100}, receive}, {4096, 2000, 10e9, Overhead{}, receive}},
			EagerLimit: 4096, Links: 1, Buses: 3,
			Collectives: map[string]Collective{"allreduce": {Fan{Logarithmic, Max}, Fan{Linear, TwiceMax}}, "default": {}},
		},
		WAN:    Level{Ranges: []Range{{Latency: 1500 * time.Microsecond}}, LinkBandwidth: 125e6, Burst: 32000},
		Flight: [][]time.Duration{{0, 10 * time.Millisecond}, {20 * time.Millisecond, 0}},
	}
	toSixDigits := cmp.Comparer(func(a, b units.Rate) bool { return a.String() == b.String() })
	check := func(source string) {
		got, err := Parse("m.toml", source)
		if difference := cmp.Diff(want, got, toSixDigits); err != nil || difference != "" {
			t.Errorf("%v\n%s\nof\n%s", err, difference, source)
		}
	}
	check(everything)
	check("\ufeff" + strings.ReplaceAll(everything, "\n", "\r\n"))

	want = &Model{Description: want.Name, Calibration: want.Calibration, Node: want.Node, Cluster: want.WAN}
	check(want.CalibrationFile())
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"0.5 µs"`, `0.5`, `m.toml:16: node.latency: "0.5" is not a time such as 2us`},
		{`"0.5 µs"`, `2us`, `m.toml:16: a value with a unit needs quotes: "2us"`},
		{`bandwidth = "10GB/s"`, `speed = "10GB/s"`, `node.speed: unknown key; valid here: [collectives], bandwidth,`},
		{`bandwidth = "10GB/s"`, ``, `m.toml:15: node.bandwidth: is missing`},
		{`"4KiB"`, `"0B"`, `m.toml: node.range[1].from: must be a size above 0B`},
		{`"4KiB"`, `"4Kb"`, `node.range[1].from: "4Kb" is not a size`},
		{`[[node.range]]`, `[node.range]`, `node.range: must be sections, each written [[node.range]]`},
		{`allreduce =`, `MPI_Allreduce =`, `valid here: [allgather], [allgatherv], [allreduce]`},
		{`"LOG"`, `"tree"`, `node.collectives.allreduce.fan_in: must be "none", or steps and a size`},
		{`buses = 3`, `buses = -3`, `node.buses: must be a whole number from 0 to 1024`},
		{`cpu_speed = 2`, `cpu_speed = nan`, `cpu_speed: must be a number from`},
		{`ranks_per_node = 8`, `nodes = 8`, `placement.nodes: must list each rank's node`},
		{`, ["20ms", "0"]]`, `, ["20ms"]]`, `wan.flight: must be one time, or a square`},
		{`link_bandwidth = "1Gbit/s"`, ``, `wan.burst: needs link_bandwidth`},
		{`buses = 3`, `"a\u001b[2J" = 3`, `node.a\x1b[2J: unknown key`},
		{`[wan]`, `[network]`, `network: unknown key; valid here: [calibration], [cluster]`},
		{everything, ``, `there is no [node], [cluster] or [wan] section`},
		{`from = "4KiB"`, `form = "4KiB"`, `node.range[1].form: unknown key`},
		{`buses = 3`, `cpu_speed = 3`, `node.cpu_speed: unknown key; cpu_speed belongs above the first [section]`},
	} {
		if _, err := Parse("m.toml", strings.Replace(everything, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %s, got %v", c.want, err)
		}
	}
}
