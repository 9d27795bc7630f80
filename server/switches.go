package server

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"commprof/collector/checkup"
	"commprof/internal/check"
	"commprof/profile"
	"commprof/slurm"
	"commprof/store"
)

// everyHost is the name under which the server's own off file is kept. It covers nodes whose collectors are stopped.
const everyHost = ""

// switches is what has been stored of the hosts' off files.
type switches struct {
	noted map[string]checkup.Off // the latest period of each host
	read  time.Time              // when the heartbeats were last read
}

// readSwitches keeps when each node had profiling switched off. A heartbeat has only the latest period, and jobs are looked for later.
func (f *silentFinder) readSwitches(ctx context.Context) error {
	began := time.Now()
	if f.noted == nil {
		periods, err := f.db.OffPeriods(ctx, f.slurm.Cluster, began)
		if err != nil {
			return err
		}
		f.noted = map[string]checkup.Off{}
		for _, period := range periods {
			if period.Until == 0 {
				f.noted[period.Host] = checkup.Off{Since: period.Since}
			}
		}
	}
	beats, err := f.db.HeartbeatsWithin(ctx, f.slurm.Cluster, time.Since(f.read))
	if err != nil {
		return err
	}
	for _, beat := range beats {
		var node checkup.Node
		if beat.Host == everyHost || json.Unmarshal(beat.Report, &node) != nil {
			continue
		}
		if err := f.note(ctx, beat.Host, offOf(node, f.noted[beat.Host], began.Add(-beat.Age))); err != nil {
			return err
		}
	}
	if err := f.note(ctx, everyHost, f.noted[everyHost].Look(checkup.OffFile("", f.settings.Path))); err != nil {
		return err
	}
	f.read = began
	return nil
}

// offOf goes by a node's checks where it names no period, as when its collector has restarted, or is one version behind.
func offOf(node checkup.Node, noted checkup.Off, sent time.Time) checkup.Off {
	isOff := slices.ContainsFunc(node.Results, func(r check.Result) bool { return r.Text == checkup.SwitchedOff })
	switch {
	case node.Front.Off.Since != 0:
		return node.Front.Off
	case isOff && !noted.Lasts():
		return checkup.Off{Since: sent.Add(-node.Interval).Unix()}
	case !isOff && noted.Lasts():
		noted.Until = sent.Unix()
	}
	return noted
}

func (f *silentFinder) note(ctx context.Context, host string, off checkup.Off) error {
	last := f.noted[host]
	if off == last {
		return nil
	}
	if last.Lasts() && last.Since != off.Since { // its end was not heard of
		ended := store.OffPeriod{Host: host, Since: last.Since, Until: max(last.Since, off.Since)}
		if err := f.db.PutOffPeriod(ctx, f.slurm.Cluster, ended); err != nil {
			return err
		}
	}
	if err := f.db.PutOffPeriod(ctx, f.slurm.Cluster, store.OffPeriod{Host: host, Since: off.Since, Until: off.Until}); err != nil {
		return err
	}
	f.noted[host] = off
	return nil
}

// withoutSwitchedOff leaves out the jobs that began or ended while one of their nodes had profiling switched off.
func (f *silentFinder) withoutSwitchedOff(ctx context.Context, jobs []profile.Job) ([]profile.Job, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	first := slices.MinFunc(jobs, func(a, b profile.Job) int { return a.Start.Compare(b.Start) })
	periods, err := f.db.OffPeriods(ctx, f.slurm.Cluster, first.Start)
	if err != nil || len(periods) == 0 {
		return jobs, err
	}
	nodes, err := f.slurm.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	hostOf, ofHost := map[string]string{}, map[string][]store.OffPeriod{}
	for _, node := range nodes {
		hostOf[node.Name] = node.Host
	}
	for _, period := range periods {
		host := slurm.ShortHost(period.Host)
		ofHost[host] = append(ofHost[host], period)
	}
	return slices.DeleteFunc(jobs, func(job profile.Job) bool {
		covers := func(p store.OffPeriod) bool {
			has := func(at time.Time) bool { return p.Since <= at.Unix() && (p.Until == 0 || at.Unix() <= p.Until) }
			return has(job.Start) || has(job.End)
		}
		return slices.ContainsFunc(append(slurm.ExpandHosts(job.Nodes), everyHost), func(name string) bool {
			return slices.ContainsFunc(ofHost[slurm.ShortHost(cmp.Or(hostOf[name], name))], covers) ||
				slices.ContainsFunc(ofHost[slurm.ShortHost(name)], covers)
		})
	}), nil
}
