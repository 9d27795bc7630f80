package doctor

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"time"

	"commprof/collector/checkup"
	"commprof/internal/check"
	"commprof/internal/release"
	"commprof/slurm"
	"commprof/store"
)

// Parts are matched to runs by their time, which works up to the second of these, as does MUNGE.
const noticeableSkew, fatalSkew = 10 * time.Second, 5 * time.Minute

// nodes goes by their heartbeats, which only the server's account can read.
func (v *visit) nodes(ctx context.Context) check.Results {
	if !canRead(v.settings.Database.Server) {
		return check.Collectors.Skip("To check all nodes, run this as root on the server's host.")
	}
	all, err := v.allNodes()
	if err != nil {
		return check.Collectors.Skip("Slurm does not list its nodes.")
	}
	var beats []store.Heartbeat
	if store.With(v.settings.Database, v.settings.Database.Server, func(db *store.Store) (err error) {
		beats, err = db.Heartbeats(ctx, v.settings.Cluster)
		return err
	}) != nil {
		return check.Collectors.Skip("The nodes cannot be checked without the database.")
	}
	return judgeNodes(all, beats, v.settings.Database.PublicKey)
}

func (v *visit) isNode() bool {
	all, _ := v.allNodes()
	host, _ := os.Hostname()
	return slices.ContainsFunc(all, func(node slurm.Node) bool { return slurm.ShortHost(node.Host) == slurm.ShortHost(host) })
}

// judgeNodes gives each distinct result once, with its nodes.
func judgeNodes(all []slurm.Node, beats []store.Heartbeat, publicKey string) (results check.Results) {
	latest := map[string]*store.Heartbeat{}
	for i, beat := range beats {
		if other := latest[slurm.ShortHost(beat.Host)]; other == nil || beat.Age < other.Age {
			latest[slurm.ShortHost(beat.Host)] = &beats[i]
		}
	}
	places := map[[3]string]int{}
	for _, node := range all {
		beat := latest[slurm.ShortHost(node.Host)]
		if beat == nil {
			beat = latest[slurm.ShortHost(node.Name)]
		}
		for _, r := range judgeNode(node, beat, publicKey) {
			key := [3]string{string(r.Check), r.Text, r.Fix}
			if _, seen := places[key]; !seen {
				places[key], results = len(results), append(results, r)
			}
			results[places[key]].Nodes = append(results[places[key]].Nodes, node.Name)
		}
	}
	return results
}

func judgeNode(node slurm.Node, beat *store.Heartbeat, publicKey string) check.Results {
	const link = check.Collectors
	const fix = "Start commprof-collector there. If it runs, `commprof doctor` on that node, or its log, says what stops it."
	var report checkup.Node
	switch {
	case !node.Up:
		return link.Skip("Slurm says that they are down or powered off.")
	case beat == nil || json.Unmarshal(beat.Report, &report) != nil:
		return link.Fail("No collector has ever been heard from.").Do(fix)
	case beat.Age > 2*report.Interval+5*time.Second:
		return link.Fail("The collector has fallen silent.").Do(fix)
	}
	alive := link.Pass("The collector was heard from lately.")
	if report.Version != release.Version() {
		alive = link.Warn("The collector is commprof %s, and this is %s.", report.Version, release.Version()).
			Do("Upgrade the older of them, the server first, and restart the daemon.")
	}
	if !report.Encrypts {
		alive = append(alive, link.Fail("The collector sends jobs' data in plain text, or is too old to say.").
			Do("Upgrade it, give it the files that `commprof setup` names, restart it, and run setup again.")...)
	} else if report.SealsTo != publicKey {
		alive = append(alive, link.Fail("The collector does not seal jobs' data to this host's database.public_key.").
			Do("Copy the configuration from the server's host, and restart the collector.")...)
	}
	return withoutNeedlessOK(slices.Concat(report.Results, report.Front.Against(node.Release), alive, judgeClock(beat.Ahead)))
}

func judgeClock(ahead time.Duration) check.Results {
	const fix = "Run chrony or another time service on them, and on the database's host."
	switch {
	case ahead.Abs() >= fatalSkew:
		return check.Clocks.Fail("The clock is about %.0f minutes from the database's, so jobs may get no report.", ahead.Abs().Minutes()).
			Do(fix)
	case ahead.Abs() >= noticeableSkew:
		return check.Clocks.Warn("The clock is over %.0f s from the database's, which can confuse the runs of a requeued job.",
			noticeableSkew.Seconds()).Do(fix)
	default:
		return check.Clocks.Pass("The clock agrees with the database's.")
	}
}
