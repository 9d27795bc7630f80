package chaos

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// target is something that fails again and again, whatever the others are doing.
type target struct {
	name   string
	node   string // empty if all nodes share it
	ways   []way
	turn   *sync.Mutex // held by a node's collector while it is down
	blocks bool        // while it has failed, nothing new can be profiled
}

// way is one way to fail, with the arguments of ctl that cause it and that heal it.
type way struct {
	name        string
	cause, heal []string
}

// fault is one failure that took place. It spans both commands.
type fault struct {
	target, way string
	node        string // empty if it reached all nodes
	blocks      bool
	from, to    time.Time
}

func (f fault) overlaps(from, to time.Time) bool { return !f.from.After(to) && !f.to.Before(from) }

func targets(scratch string) []target {
	library, settings := scratch+"/install/lib/commprof/commprof-step", "/etc/commprof/commprof.toml"
	all := []target{
		database(), service("smtp"), service("slurmdbd"), service("server"),
		{name: "plugin library", blocks: true, ways: []way{
			{"missing", []string{"exec", "mv", library, library + ".away"}, []string{"exec", "mv", library + ".away", library}},
		}},
		{name: "configuration", blocks: true, ways: []way{
			{"broken", []string{"exec", "sed", "-i", "1i [broken", settings}, []string{"exec", "sed", "-i", "1d", settings}},
		}},
	}
	for _, node := range []string{"node1", "node2"} {
		collector, runDir := service("collector", node), disk("run_dir", node)
		collector.node, collector.turn = node, new(sync.Mutex)
		runDir.turn = collector.turn
		all = append(all, collector, disk("spool", node), runDir)
	}
	return all
}

func service(words ...string) target {
	ctl := func(action string) []string { return slices.Concat([]string{action}, words) }
	return target{name: words[0], ways: []way{
		{"stopped", ctl("stop"), ctl("start")}, {"hung", ctl("freeze"), ctl("thaw")}, {"killed", ctl("kill"), ctl("start")},
	}}
}

func database() target {
	readOnly := func(value string) []string {
		return []string{"exec", "mariadb", "--no-defaults", "--socket=/run/mariadb.sock", "-e", "SET GLOBAL read_only = " + value}
	}
	t := service("db")
	t.ways = append(t.ways, way{"read-only", readOnly("1"), readOnly("0")})
	return t
}

func disk(name, node string) target {
	ctl := func(condition string) []string { return []string{"disk", condition, name, node} }
	return target{name: name, node: node, blocks: name == "run_dir", ways: []way{
		{"full", ctl("full"), ctl("sound")}, {"read-only", ctl("read-only"), ctl("sound")},
	}}
}

// needsCollector marks the one fault that is kept apart from another. Ranks can leave no trace in a
// read-only run directory, so only a collector that looks while it lasts can say why they are missing.
func (t target) needsCollector(how way) bool { return t.name == "run_dir" && how.name == "read-only" }

// next draws a time of health, and the fault that follows it.
func (t target) next(random *rand.Rand) (healthy time.Duration, how way, lasting time.Duration) {
	upTo := func(longest time.Duration) time.Duration { return time.Duration(random.Int64N(int64(longest))) }
	how = t.ways[random.IntN(len(t.ways))]
	switch {
	case t.needsCollector(how):
		return upTo(150 * time.Second), how, 3*time.Second + upTo(2*time.Second)
	case t.blocks: // rare and short, or few jobs would have a profile to lose
		return upTo(150 * time.Second), how, upTo(5 * time.Second)
	case random.IntN(25) == 0: // past every time limit on a connection
		return upTo(30 * time.Second), how, 70 * time.Second
	default:
		return upTo(30 * time.Second), how, upTo(8 * time.Second)
	}
}
