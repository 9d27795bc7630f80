package node

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"commprof/collector/timeline"
	"commprof/profile"
	"commprof/profile/reason"
)

// A port's counters are commands to its firmware. So a reading may take at most 1/4000 of the time, if it still comes
// often enough to see each wrap of a narrow counter on a slow link.
const (
	periodPerCost = 4000
	longestPeriod = 10 * time.Second
)

// Other jobs are looked for this often, and at both ends.
const neighbourPeriod = 10 * time.Second

// Watch follows one node for one job.
type Watch struct {
	roots   Roots
	job     uint32
	node    profile.Node
	origins []origin
	devices map[string]*device
	series  map[string]*timeline.Series

	period             time.Duration
	due, neighboursDue time.Time
}

type device struct {
	profile.Device
	last map[string]counter
}

// NewWatch takes the first reading. Without Slurm, job is 0.
func NewWatch(roots Roots, job uint32, now time.Time) *Watch {
	w := &Watch{
		roots: roots, job: job, node: profile.Node{Start: now}, devices: map[string]*device{}, series: map[string]*timeline.Series{},
		origins: []origin{
			{read: (&fabric{Roots: roots}).read, absence: reason.NoFabric},
			{read: (&ethernet{Roots: roots}).read, absence: reason.NoEthernet},
			{read: roots.tcp, absence: reason.NoRetransmits},
		},
	}
	w.read(now)
	w.due = now.Add(profile.FinestStep) // the first reading is the dearest, so its cost says nothing
	return w
}

// Sample takes a reading if one is due, or nearly so.
func (w *Watch) Sample(now time.Time) {
	if !now.Before(w.due.Add(-w.period / 10)) {
		w.read(now)
	}
}

func (w *Watch) read(now time.Time) {
	if !w.node.Shared && !now.Before(w.neighboursDue) {
		w.node.Shared, w.neighboursDue = hasOtherJob(w.roots, w.job), now.Add(neighbourPeriod)
	}
	started := time.Now()
	for i := range w.origins {
		o := &w.origins[i]
		readings, err := o.read()
		o.failure = cmp.Or(err, o.failure)
		for _, r := range readings {
			o.found = w.take(r) || o.found
		}
	}
	cost := time.Since(started)

	w.node.Span = now.Sub(w.node.Start)
	step := profile.FinestStep
	for name, total := range w.totals() {
		if w.series[name] == nil {
			w.series[name] = &timeline.Series{}
		}
		w.series[name].Add(w.node.Span, total, w.period)
		step = w.series[name].Step()
	}
	// A young job's timeline is worth a higher cost, which is soon over.
	w.period = min(max(step, min(cost*periodPerCost, w.node.Span/50)), longestPeriod)
	w.due = now.Add(w.period)
}

// take ignores a port that has been down all along.
func (w *Watch) take(r reading) (taken bool) {
	d := w.devices[r.Name]
	if d == nil {
		if r.down {
			return false
		}
		d = &device{Device: r.Device, last: r.counters}
		d.Counters, w.devices[r.Name] = map[string]uint64{}, d
	}
	for name, current := range r.counters {
		if last, known := d.last[name]; known {
			growth, exact := current.growth(last.value)
			d.Counters[name] += growth
			if !exact && !slices.Contains(d.Inexact, name) {
				d.Inexact = append(d.Inexact, name)
			}
		}
		d.last[name] = current
	}
	return true
}

func (w *Watch) totals() map[string]float64 {
	totals := map[string]float64{}
	add := func(series string, d *device, name string) {
		if growth, counted := d.Counters[name]; counted {
			totals[series] += float64(growth)
		}
	}
	for _, d := range w.devices {
		if profile.IsFabric(d.Kind) {
			add(profile.SeriesFabricBytes, d, profile.SentBytes)
			if _, known := d.StalledBytes(); known {
				add(profile.SeriesTransmitWait, d, profile.TransmitWait)
			}
		} else if d.Kind == profile.KindEthernet {
			add(profile.SeriesEthernetBytes, d, profile.SentBytes)
		}
		add(profile.SeriesRetransmits, d, profile.RetransmittedSegments)
	}
	return totals
}

// Finish takes the last reading, and returns the node's part of a profile.
func (w *Watch) Finish(name string, now time.Time) *profile.Profile {
	w.neighboursDue = now
	w.read(now)
	node := w.node
	node.Name, node.Start, node.ThreadsPerCore = name, node.Start.UTC(), threadsPerCore(w.roots)
	for _, name := range slices.Sorted(maps.Keys(w.devices)) {
		slices.Sort(w.devices[name].Inexact)
		node.Devices = append(node.Devices, w.devices[name].Device)
	}
	node.Timeline.Series = map[string][]float32{}
	for name, series := range w.series {
		node.Timeline.Step, node.Timeline.Series[name] = series.Step(), series.Growth()
	}

	part := &profile.Profile{Nodes: []profile.Node{node}, Gaps: w.portGaps(node.Devices)}
	for _, o := range w.origins {
		if o.failure != nil {
			part.Gaps = append(part.Gaps, profile.Gap{Reason: reason.NetworkUnreadable.About(o.absence.Subject), Detail: o.failure.Error()})
		} else if !o.found {
			part.Gaps = append(part.Gaps, profile.Gap{Reason: o.absence})
		}
	}
	return part
}

// portGaps names each kind of thing that some port did not count, once.
func (w *Watch) portGaps(devices []profile.Device) (gaps []profile.Gap) {
	for _, d := range devices {
		gap := profile.Gap{Reason: reason.PortCountsNoBytes, Name: d.Name}
		if stalls, counted := w.devices[d.Name].last[profile.TransmitWait]; counted && stalls.value == stalls.limit {
			gap = profile.Gap{Reason: reason.TransmitWaitFull}
		} else if d.CountsBytes() || !profile.IsFabric(d.Kind) {
			continue
		}
		if !slices.ContainsFunc(gaps, func(told profile.Gap) bool { return told.Reason == gap.Reason }) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}
