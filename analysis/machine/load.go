package machine

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"commprof/profile/trace"
)

const (
	largestFile = 16 << 20
	mostLinks   = 1024
	mostRanks   = 1 << 24
)

// Load reads a model's file.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the model: %w", err)
	}
	defer func() { _ = file.Close() }()
	source, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the model: %w", err)
	}
	if len(source) > largestFile {
		return nil, fmt.Errorf("%s: the file is too large to be a model", path)
	}
	return Parse(path, string(source))
}

// Parse reads a file's text. The path is for messages.
func Parse(path, source string) (*Model, error) {
	if strings.HasPrefix(source, "\xff\xfe") || strings.HasPrefix(source, "\xfe\xff") {
		return nil, fmt.Errorf("%s: the file is saved as UTF-16; save it as UTF-8", path)
	}
	var values map[string]any
	if _, err := toml.Decode(source, &values); err != nil {
		return nil, syntaxError(path, source, err)
	}
	model := &Model{}
	var problems []error
	(&section{problems: &problems}).enter("", values, model.read)
	if len(problems) == 0 && len(model.Node.Ranges)+len(model.Cluster.Ranges)+len(model.WAN.Ranges) == 0 {
		problems = append(problems, errors.New("there is no [node], [cluster] or [wan] section"))
	}
	if len(problems) == 0 {
		return model, nil
	}
	for i, problem := range problems {
		problems[i] = fmt.Errorf("%s: %w", path, problem)
	}
	return nil, errors.Join(problems...)
}

func syntaxError(path, source string, err error) error {
	problem, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	if lines := strings.Split(source, "\n"); problem.Position.Line >= 1 && problem.Position.Line <= len(lines) {
		line, _, _ := strings.Cut(lines[problem.Position.Line-1], "#")
		_, value, _ := strings.Cut(line, "=")
		if _, unit, ok := amount(value); ok && unit != "" {
			problem.Message = fmt.Sprintf("a value with a unit needs quotes: %q", strings.TrimSpace(value))
		}
	}
	return fmt.Errorf("%s:%d: %s", path, problem.Position.Line, problem.Message)
}

func (m *Model) read(s *section) {
	read(s, "name", &m.Name, asText)
	read(s, "description", &m.Description, asText)
	read(s, "cpu_speed", &m.CPUSpeed, asRatio)
	s.within("calibration", func(s *section) {
		read(s, "date", &m.Calibration.Date, as[time.Time]("a date without quotes, such as 2026-01-31"))
		read(s, "library", &m.Calibration.Library, asText)
		read(s, "hosts", &m.Calibration.Hosts, listOf(asText))
	})
	s.within("placement", m.Placement.read)
	s.within("node", m.Node.read)
	s.within("cluster", m.Cluster.read)
	s.within("wan", func(s *section) {
		m.WAN.read(s)
		read(s, "flight", &m.Flight, asFlight)
	})
}

func (p *Placement) read(s *section) {
	read(s, "ranks_per_node", &p.RanksPerNode, wholeFrom(1, mostRanks))
	read(s, "order", &p.Cyclic, func(value any) (bool, error) {
		if value != "block" && value != "cyclic" {
			return false, fmt.Errorf(`must be "block" or "cyclic", not %s`, shown(value))
		}
		return value == "cyclic", nil
	})
	read(s, "nodes", &p.Nodes, func(value any) ([]int, error) {
		if _, isList := value.([]any); !isList {
			return nil, errors.New("must list each rank's node, such as [0, 0, 1, 1]; to choose how many nodes, set ranks_per_node")
		}
		return listOf(wholeFrom(0, mostRanks))(value)
	})
	read(s, "nodes_per_cluster", &p.NodesPerCluster, wholeFrom(1, mostRanks))
	if s.has("nodes") && s.has("ranks_per_node") {
		s.fail("nodes", errors.New("cannot stand beside ranks_per_node; keep one"))
	}
	if s.has("order") && !s.has("ranks_per_node") {
		s.fail("order", errors.New("needs ranks_per_node"))
	}
}

func (l *Level) read(s *section) {
	l.Ranges, l.Links = make([]Range, 1), 1
	l.Ranges[0].read(s)
	for _, missing := range [][2]string{{"latency", "2us"}, {"bandwidth", "10GB/s"}} {
		if !s.has(missing[0]) {
			s.fail(missing[0], fmt.Errorf("is missing; write such as %s = %q", missing[0], missing[1]))
		}
	}
	read(s, "eager_limit", &l.EagerLimit, func(value any) (uint64, error) {
		limit, err := asSize(value)
		return max(limit, 1), err
	})
	read(s, "links", &l.Links, wholeFrom(0, mostLinks))
	read(s, "buses", &l.Buses, wholeFrom(0, mostLinks))
	read(s, "link_bandwidth", &l.LinkBandwidth, asRate)
	read(s, "burst", &l.Burst, asSize)
	if s.has("burst") && !s.has("link_bandwidth") {
		s.fail("burst", errors.New("needs link_bandwidth"))
	}
	s.each("range", l.readRange)
	s.within("collectives", l.readCollectives)
}

// readRange starts from the range before, so that a file need give only what changes.
func (l *Level) readRange(s *section) {
	before := l.Ranges[len(l.Ranges)-1]
	next, problems := before, len(*s.problems)
	read(s, "from", &next.From, asSize)
	if next.From <= before.From && len(*s.problems) == problems {
		s.fail("from", fmt.Errorf("must be a size above %s, where the range before starts", formatSize(before.From)))
	}
	next.read(s)
	l.Ranges = append(l.Ranges, next)
}

func (r *Range) read(s *section) {
	read(s, "latency", &r.Latency, asTime)
	read(s, "bandwidth", &r.Bandwidth, asRate)
	read(s, "send_overhead", &r.Send.Fixed, asTime)
	read(s, "send_rate", &r.Send.Rate, asRate)
	read(s, "receive_overhead", &r.Receive.Fixed, asTime)
	read(s, "receive_rate", &r.Receive.Rate, asRate)
}

func (l *Level) readCollectives(s *section) {
	l.Collectives = map[string]Collective{}
	for _, operation := range append([]string{EveryCollective}, trace.Operations()...) {
		s.within(operation, func(s *section) {
			var fans Collective
			read(s, "fan_in", &fans.In, asFan)
			read(s, "fan_out", &fans.Out, asFan)
			l.Collectives[operation] = fans
		})
	}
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
		return Fan{}, fmt.Errorf(`must be "none", or steps and a size such as "log max", not %s; the steps are constant, linear or log, and the sizes %v`, shown(value), rules)
	}
	return fan, nil
}

func asRatio(value any) (float64, error) {
	ratio, _ := value.(float64)
	if whole, ok := value.(int64); ok {
		ratio = float64(whole)
	}
	if ratio >= 1e-3 && ratio <= 1e6 {
		return ratio, nil
	}
	return 0, fmt.Errorf("must be a number from 0.001 to 1000000, without quotes, not %s", shown(value))
}

func asFlight(value any) ([][]time.Duration, error) {
	if _, isList := value.([]any); !isList {
		flight, err := asTime(value)
		return [][]time.Duration{{flight}}, err
	}
	rows, err := listOf(listOf(asTime))(value)
	if err == nil && (len(rows) < 2 || slices.ContainsFunc(rows, func(row []time.Duration) bool { return len(row) != len(rows) })) {
		err = errors.New(`must be one time, or a square with a row for each cluster, such as [["0", "10ms"], ["10ms", "0"]]`)
	}
	return rows, err
}
