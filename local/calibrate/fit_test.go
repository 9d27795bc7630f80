package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"commprof/analysis/machine"
)

// wire is a made-up level: nanoseconds, and bytes a nanosecond.
type wire struct {
	latency, rate, burst float64
	together             float64 // the rate of all pairs at once
}

const eager, handshake = 12000, 3000

func (w wire) oneWay(bytes float64) float64 {
	free := w.latency + bytes/w.rate
	if w.burst > 0 {
		free = max(w.latency+bytes/10, bytes/w.rate/2, w.latency+(bytes-w.burst)/w.rate)
	}
	if bytes > eager {
		return free + handshake
	}
	return free
}

// output is what the measuring program would print under srun --label, with 1% of noise and one spoilt round.
type output struct {
	strings.Builder
	random *rand.Rand
	stalls float64 // the share of rounds that also wait for a core
}

func newOutput(nodes, perNode int) *output {
	o := &output{random: rand.New(rand.NewPCG(1, 2))}
	o.WriteString("a banner of the site's\n")
	o.print("library\tMPICH Version: 4.0\tch4:ofi")
	for rank := range nodes * perNode {
		o.print("host\tn%d", rank/perNode)
	}
	return o
}

func (o *output) print(format string, values ...any) {
	_, _ = fmt.Fprintf(o, " 0: "+mark+format+"\r\n", values...)
}

func (o *output) time(level, pattern string, bytes, time float64) {
	for _, spoilt := range []float64{1, 1, 1, 9, 1, 1, 1} {
		if o.stalls > 0 && o.random.Float64() < o.stalls {
			spoilt += math.Pow(10, 3+5*o.random.Float64()) / time
		}
		o.print("time\t%s\t%s\t%.0f\t%.1f", level, pattern, bytes, spoilt*time*(0.99+0.02*o.random.Float64()))
	}
}

func (o *output) level(name string, w wire, pairs int) {
	const largest = 4 << 20
	o.print("eager\t%s\t%d", name, eager)
	o.print("pairs\t%s\t%d", name, pairs)
	sizes := []float64{0, eager, eager + 1}
	for bytes := 256.0; bytes <= largest; bytes *= 2 {
		sizes = append(sizes, bytes)
	}
	for _, bytes := range sizes {
		o.time(name, oneWay, bytes, w.oneWay(bytes))
		o.time(name, exchange, bytes, max(w.oneWay(bytes), bytes/w.rate))
		o.time(name, stream, bytes, max(w.latency/4, bytes/w.rate))
		if bytes <= eager {
			o.time(name, sending, bytes, w.latency/4)
			o.time(name, receiving, bytes, w.latency/8)
		}
	}
	if pairs > 1 {
		o.time(name, crowd, largest, float64(pairs)*largest/w.together)
	}
}

// model reads back the file that a user would get.
func (o *output) model(t *testing.T) (*Result, *machine.Model) {
	t.Helper()
	result, err := Fit(parse(o.String()), []string{"srun", "-J", "a\nb\x1b"}, time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC))
	if err != nil {
		t.Fatal(err)
	}
	model, err := machine.Parse("made", result.TOML)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, result.TOML)
	}
	return result, model
}

func near(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*want) {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}

func TestAKnownMachineIsRecovered(t *testing.T) {
	memory, fabric := wire{latency: 400, rate: 8, together: 24}, wire{latency: 2000, rate: 5, together: 12.5}
	o := newOutput(2, 16)
	o.level("node", memory, 8)
	o.level("cluster", fabric, 16)
	result, model := o.model(t)
	for level, w := range map[*machine.Level]wire{&model.Node: memory, &model.Cluster: fabric} {
		for _, bytes := range []uint64{0, 100, 5000, eager, eager + 1, 100000, 3e6, 1e9} {
			near(t, fmt.Sprint("the time of ", bytes, " bytes"), float64(level.OneWay(bytes)), w.oneWay(float64(bytes)), 0.04)
		}
		near(t, "the send overhead", float64(level.Ranges[0].Send.Fixed), w.latency/4, 0.03)
		if len(level.Ranges) != 2 || level.EagerLimit != eager+1 || level.Burst != 0 {
			t.Errorf("%+v", level)
		}
	}
	near(t, "the rate of the link that pairs share", float64(model.Cluster.LinkBandwidth), 12.5e9, 0.02)
	if model.Node.Buses != 3 {
		t.Errorf("memory carries %d messages at once, want 3", model.Node.Buses)
	}
	if c := model.Calibration; c.Library != "MPICH 4.0 ch4:ofi" ||
		fmt.Sprint(c.Hosts) != "[n0 n1]" || c.Date.Year() != 2026 || len(result.Notes) > 0 {
		t.Errorf("%+v, with notes %q", c, result.Notes)
	}
}

func TestATokenBucketIsFound(t *testing.T) {
	for _, burst := range []float64{4000, 16000, 64000, 256000} {
		o := newOutput(2, 1)
		o.level("cluster", wire{latency: 1000, rate: 0.125, burst: burst}, 1)
		result, model := o.model(t)
		near(t, "the burst", float64(model.Cluster.Burst), burst, 0.1)
		near(t, "the rate", float64(model.Cluster.LinkBandwidth), 125e6, 0.02)
		if model.Cluster.OneWay(2048) > 1500 || model.Node.Ranges != nil ||
			!strings.Contains(result.Summary(), "Not measured: messages within a node") {
			t.Errorf("with a burst of %g:\n%s", burst, result.TOML)
		}
	}
}

func TestOnlyACollectiveThatDiffersGetsFansOfItsOwn(t *testing.T) {
	fabric := wire{latency: 2000, rate: 5}
	o := newOutput(16, 1)
	o.level("cluster", fabric, 1)
	barrier := 4 * fabric.oneWay(0)
	for _, bytes := range []float64{8, 16384} {
		o.time("world", "barrier", bytes, 2*barrier)
		o.time("world", "bcast", bytes, barrier+15*fabric.oneWay(bytes))
		o.time("world", "allreduce", bytes, barrier+8*fabric.oneWay(bytes))
		o.time("world", "reduce", bytes, barrier+4.6*fabric.oneWay(bytes))
	}
	_, model := o.model(t)
	if got := fmt.Sprint(model.Cluster.Collectives); got != "map[allreduce:{log max log max} bcast:{none linear max}]" {
		t.Error(got)
	}
}

func TestABusyMachineStillGivesAModelThatLoads(t *testing.T) {
	for seed := range uint64(100) {
		o := newOutput(4, 4)
		o.random, o.stalls = rand.New(rand.NewPCG(seed, 3)), 0.5+float64(seed)/200
		o.level("node", wire{latency: 100, rate: 20, together: 30}, 2)
		o.level("cluster", wire{latency: 1000, rate: 0.125, burst: 16000, together: 0.125}, 4)
		if _, model := o.model(t); model.Node.OneWay(0) <= 0 || model.Cluster.OneWay(0) <= 0 {
			t.Fatalf("seed %d gives %+v", seed, model)
		}
	}
}

func TestLostFiguresAreAnError(t *testing.T) {
	o := newOutput(1, 2)
	o.level("node", wire{latency: 400, rate: 8}, 1)
	for _, lost := range []string{"time", "\tstream\t", "\tone way\t0\t"} {
		if _, err := Fit(parse(strings.ReplaceAll(o.String(), lost, "?")), nil, time.Time{}); err == nil {
			t.Errorf("no error without %q", lost)
		}
	}
}
