package calibrate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"commprof/analysis/machine"
	"commprof/internal/words"
	"commprof/report/view/prediction"
)

// Result is a model, and its main figures.
type Result struct {
	Date    time.Time `json:"date"`
	Library string    `json:"library"`
	Hosts   []string  `json:"hosts"`
	Ranks   int       `json:"ranks"`
	Levels  []Figures `json:"levels"`
	Notes   []string  `json:"notes"`
	TOML    string    `json:"model"`
}

// Figures sums up one level.
type Figures struct {
	Level     string  `json:"level"`
	Latency   float64 `json:"latency_seconds"`
	Bandwidth float64 `json:"bytes_per_second"` // of large messages
	Eager     uint64  `json:"eager_bytes"`      // the largest
	Burst     uint64  `json:"burst_bytes,omitempty"`
	Pairs     int     `json:"pairs"`  // that shared it
	Spread    float64 `json:"spread"` // between rounds
}

// Fit makes the model. The launcher's words go into its description.
func Fit(t *Timings, line []string, now time.Time) (*Result, error) {
	hosts := slices.Compact(slices.Sorted(slices.Values(t.Hosts)))
	result := &Result{Date: now.Truncate(time.Second), Library: t.Library, Hosts: hosts, Ranks: len(t.Hosts), Notes: []string{}}
	model := &machine.Model{
		Description: "Measured by commprof calibrate -- " + words.Shell(line...),
		Calibration: machine.Calibration{Date: result.Date, Library: t.Library, Hosts: hosts},
	}
	perNode := (len(t.Hosts) + len(hosts) - 1) / max(1, len(hosts))
	var tiers []tier
	for i, shape := range []tier{{&model.Node, perNode, 1}, {&model.Cluster, len(hosts), perNode}} {
		name := machine.LevelNames()[i]
		pairs := t.Levels[name]
		if pairs == nil {
			continue
		}
		if !pairs.isWhole() {
			return nil, fmt.Errorf("the launcher lost some of the figures of the level %q, which rank 0 prints to standard output", name)
		}
		*shape.Level = pairs.level(shape.Level == &model.Cluster)
		tiers = append(tiers, shape)
		result.Levels = append(result.Levels, pairs.figures(name, shape.Level))
	}
	fitCollectives(t.Collectives, tiers, len(t.Hosts))
	result.addNotes(t)

	var text strings.Builder
	for line := range strings.Lines(result.Summary()) {
		text.WriteString(strings.TrimSpace("# "+line) + "\n")
	}
	text.WriteString("#\n# From a range's size on, a message takes latency + size/bandwidth. The overheads are CPU time within that.\n\n")
	result.TOML = text.String() + model.CalibrationFile()
	return result, nil
}

func (p *Pairs) isWhole() bool {
	sizes := p.sizes(oneWay)
	return len(sizes) > 1 && sizes[0] == 0 && (p.Count < 2 || p.time(crowd, sizes[len(sizes)-1]) > 0) &&
		!slices.ContainsFunc(sizes, func(bytes float64) bool {
			return p.time(oneWay, bytes) == 0 || p.time(exchange, bytes) == 0 || p.time(stream, bytes) == 0
		})
}

func (p *Pairs) figures(name string, level *machine.Level) Figures {
	const large = 4 << 20
	return Figures{
		Level: name, Latency: level.OneWay(0).Seconds(),
		Bandwidth: rounded(min(float64(level.LinkBandwidth), large/level.OneWay(large).Seconds())),
		Eager:     uint64(p.Eager), Burst: level.Burst, Pairs: p.Count, Spread: rounded(p.spread()),
	}
}

func (r *Result) addNotes(t *Timings) {
	note := func(applies bool, text string) {
		if applies {
			r.Notes = append(r.Notes, text)
		}
	}
	note(t.Levels["cluster"] == nil, "Not measured: the network, as all ranks were on one node. For it, use 2 nodes.")
	note(t.Levels["node"] == nil, "Not measured: messages within a node. For them, use several ranks a node.")
	for _, level := range r.Levels {
		where := prediction.Where(level.Level)
		note(level.Level == "node" && level.Latency > 50e-6, "The latency within a node is so long that its ranks probably share a core.")
		note(level.Spread > 0.2, fmt.Sprintf("Times %s varied by %s between rounds: other work may have disturbed them.",
			where, words.Percent(level.Spread)))
	}
}

// Summary is a few lines for people.
func (r *Result) Summary() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, with %d ranks on %s:\n",
		strings.Join(strings.Fields(r.Library), " "), r.Ranks, words.Counted(len(r.Hosts), "node"))
	for _, level := range r.Levels {
		fmt.Fprintf(&text, "  %s: latency %s, bandwidth %s/s, eager up to %s", prediction.Where(level.Level),
			words.Time(level.Latency), words.Bytes(uint64(level.Bandwidth)), words.Bytes(level.Eager))
		if level.Burst > 0 {
			fmt.Fprintf(&text, ", bursts of %s", words.Bytes(level.Burst))
		}
		text.WriteString("\n")
	}
	for _, note := range r.Notes {
		text.WriteString(note + "\n")
	}
	return text.String()
}

// Written follows the summary with how to use the model's file.
func (r *Result) Written(path string) string {
	return r.Summary() + fmt.Sprintf(`
Wrote %[1]s. Use it
  for a job that ran here:       commprof predict JOB --calibration %[1]s
  for one that might move here:  commprof predict JOB --model %[1]s
`, words.Shell(path))
}
