package machine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"commprof/internal/tomlfile"
	"commprof/internal/units"
	"commprof/profile/trace"
)

const (
	mostLinks = 1024
	mostRanks = 1 << 24
)

// Parse reads a file's text. The path is for messages.
func Parse(path, source string) (*Model, error) {
	model := &Model{}
	if err := tomlfile.Read(path, source, model.bind); err != nil {
		return nil, err
	}
	if len(model.Node.Ranges)+len(model.Cluster.Ranges)+len(model.WAN.Ranges) == 0 {
		return nil, fmt.Errorf("%s: there is no [node], [cluster] or [wan] section", path)
	}
	return model, nil
}

func (m *Model) bind(t *tomlfile.Table) {
	t.Bind("name", tomlfile.To(&m.Name, tomlfile.Text))
	t.Bind("description", tomlfile.To(&m.Description, tomlfile.Text))
	t.Bind("cpu_speed", tomlfile.To(&m.CPUSpeed, tomlfile.Number(SlowestCPU, FastestCPU)))
	t.Bind("calibration.date", tomlfile.To(&m.Calibration.Date, tomlfile.As[time.Time]("a date without quotes, such as 2026-01-31")))
	t.Bind("calibration.library", tomlfile.To(&m.Calibration.Library, tomlfile.Text))
	t.Bind("calibration.hosts", tomlfile.To(&m.Calibration.Hosts, tomlfile.ListOf(tomlfile.Text)))
	t.Bind("wan.flight", tomlfile.To(&m.Flight, asFlight))
	m.Placement.bind(t.Section("placement"))
	for i, level := range m.Levels() {
		if section := t.Section(LevelNames()[i]); section.Given() {
			level.bind(section)
		}
	}
}

func (p *Placement) bind(t *tomlfile.Table) {
	t.Bind("ranks_per_node", tomlfile.To(&p.RanksPerNode, tomlfile.Whole(1, mostRanks)))
	t.Bind("nodes_per_cluster", tomlfile.To(&p.NodesPerCluster, tomlfile.Whole(1, mostRanks)))
	t.Bind("order", func(value any) error {
		if p.Cyclic = value == "cyclic"; !p.Cyclic && value != "block" {
			return fmt.Errorf(`must be "block" or "cyclic", not %s`, tomlfile.Shown(value))
		}
		return nil
	})
	t.Bind("nodes", func(value any) (err error) {
		if _, isList := value.([]any); !isList {
			return errors.New("must list each rank's node, such as [0, 0, 1, 1]; to choose how many nodes, set ranks_per_node")
		}
		p.Nodes, err = tomlfile.ListOf(tomlfile.Whole(0, mostRanks))(value)
		return err
	})
	if t.Has("nodes") && t.Has("ranks_per_node") {
		t.Fail("nodes", errors.New("cannot stand beside ranks_per_node; keep one"))
	}
	if t.Has("order") && !t.Has("ranks_per_node") {
		t.Fail("order", errors.New("needs ranks_per_node"))
	}
}

func (l *Level) bind(t *tomlfile.Table) {
	l.Ranges, l.Links = make([]Range, 1), 1
	l.Ranges[0].bind(t)
	for _, required := range [][2]string{{"latency", "2us"}, {"bandwidth", "10GB/s"}} {
		if !t.Has(required[0]) {
			t.Fail(required[0], fmt.Errorf("is missing; write such as %s = %q", required[0], required[1]))
		}
	}
	if t.Bind("eager_limit", size(&l.EagerLimit)); t.Has("eager_limit") {
		l.EagerLimit = max(l.EagerLimit, 1) // 0 would leave it to the trace
	}
	t.Bind("links", tomlfile.To(&l.Links, tomlfile.Whole(0, mostLinks)))
	t.Bind("buses", tomlfile.To(&l.Buses, tomlfile.Whole(0, mostLinks)))
	t.Bind("link_bandwidth", rate(&l.LinkBandwidth))
	t.Bind("burst", size(&l.Burst))
	if t.Has("burst") && !t.Has("link_bandwidth") {
		t.Fail("burst", errors.New("needs link_bandwidth"))
	}
	for _, section := range t.Sections("range") {
		l.bindRange(section)
	}
	if section := t.Section("collectives"); section.Given() {
		l.bindCollectives(section)
	}
}

// bindRange starts from the range before, so that a file need give only what changes.
func (l *Level) bindRange(t *tomlfile.Table) {
	next := l.Ranges[len(l.Ranges)-1]
	before := next.From
	tooLow := fmt.Errorf("must be a size above %s, where the range before starts", units.FormatSize(before))
	t.Bind("from", func(value any) error {
		if err := size(&next.From)(value); err != nil || next.From > before {
			return err
		}
		return tooLow
	})
	if !t.Has("from") {
		t.Fail("from", tooLow)
	}
	next.bind(t)
	l.Ranges = append(l.Ranges, next)
}

func (r *Range) bind(t *tomlfile.Table) {
	t.Bind("latency", delay(&r.Latency))
	t.Bind("bandwidth", rate(&r.Bandwidth))
	t.Bind("send_overhead", delay(&r.Send.Fixed))
	t.Bind("send_rate", rate(&r.Send.Rate))
	t.Bind("receive_overhead", delay(&r.Receive.Fixed))
	t.Bind("receive_rate", rate(&r.Receive.Rate))
}

func (l *Level) bindCollectives(t *tomlfile.Table) {
	l.Collectives = map[string]Collective{}
	for _, operation := range append(trace.Operations(), EveryCollective) {
		if section := t.Section(operation); section.Given() {
			var fans Collective
			section.Bind("fan_in", tomlfile.To(&fans.In, asFan))
			section.Bind("fan_out", tomlfile.To(&fans.Out, asFan))
			l.Collectives[operation] = fans
		}
	}
}

func size(to *uint64) tomlfile.Setter     { return tomlfile.To(to, tomlfile.WithUnit(units.ParseSize)) }
func rate(to *units.Rate) tomlfile.Setter { return tomlfile.To(to, tomlfile.WithUnit(units.ParseRate)) }
func delay(to *time.Duration) tomlfile.Setter {
	return tomlfile.To(to, tomlfile.WithUnit(units.ParseTime))
}

func asFan(value any) (Fan, error) {
	text, _ := value.(string)
	steps, size, sized := strings.Cut(strings.Join(strings.Fields(strings.ToLower(text)), " "), " ")
	if steps == "none" && !sized {
		return Fan{}, nil
	}
	fan := Fan{Steps(steps), SizeRule(size)}
	if !sized {
		fan.Size = Max
	}
	rules := []SizeRule{Sent, Received, Min, Max, Mean, TwiceMax, Sum, Split, Pairs}
	if !slices.Contains([]Steps{Constant, Linear, Logarithmic}, fan.Steps) || !slices.Contains(rules, fan.Size) {
		return Fan{}, fmt.Errorf(`must be "none", or steps and a size such as "log max", not %s; `+
			"the steps are constant, linear or log, and the sizes %v", tomlfile.Shown(value), rules)
	}
	return fan, nil
}

func asFlight(value any) ([][]time.Duration, error) {
	asTime := tomlfile.WithUnit(units.ParseTime)
	if _, isList := value.([]any); !isList {
		flight, err := asTime(value)
		return [][]time.Duration{{flight}}, err
	}
	rows, err := tomlfile.ListOf(tomlfile.ListOf(asTime))(value)
	if err == nil && (len(rows) < 2 || slices.ContainsFunc(rows, func(row []time.Duration) bool { return len(row) != len(rows) })) {
		err = errors.New(`must be one time, or a square with a row for each cluster, such as [["0", "10ms"], ["10ms", "0"]]`)
	}
	return rows, err
}
