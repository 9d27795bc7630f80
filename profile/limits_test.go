package profile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// endless is a file whose end repeats for ever.
type endless struct{ start, repeat []byte }

func (e endless) ReadAt(into []byte, from int64) (int, error) {
	for done := 0; done < len(into); {
		if at := int(from) + done; at < len(e.start) {
			done += copy(into[done:], e.start[at:])
		} else {
			done += copy(into[done:], e.repeat[(at-len(e.start))%len(e.repeat):])
		}
	}
	return len(into), nil
}

func TestEndlessInputIsRefusedInLittleMemory(t *testing.T) {
	packer, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	pack := func(text string) []byte { return packer.EncodeAll([]byte(text), nil) }
	noise := func() string { return `"` + rand.Text() + `",` }
	var entries, noises strings.Builder
	for i := range 1 << 12 {
		fmt.Fprintf(&entries, `"%x":0,`, i)
		noises.WriteString(noise())
	}
	for name, c := range map[string]struct{ start, repeat, want string }{
		"a bomb":           {`{"job":{"name":"`, strings.Repeat("a", 8<<20), "unpacks to over 2000 times"},
		"empty ranks":      {`{"worlds":[{"ranks":[`, strings.Repeat("{},", 1000) + noise(), "over 64 MiB of memory"},
		"a disguised list": {`{"worlds":[{"peers":0,"R\u0061nks":[`, strings.Repeat("0,", 1000) + noise(), "over 64 MiB of memory"},
		"a map":            {`{"nodes":[{"devices":[{"counters":{`, entries.String(), "over 64 MiB of memory"},
		"a huge file":      {`{"worlds":[{"ranks":[{"calls":[`, noises.String(), "has over 4 MiB"},
		"deep lists":       {"", "[", "nested too deeply"},
	} {
		in := endless{append([]byte("commprof profile 1\n"), pack(c.start)...), pack(c.repeat)}
		most := limits{stored: 4 << 20, memory: 64 << 20}
		if name == "a map" {
			most.stored *= 4
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decode(in, most)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, ErrTooLarge) == (name == "deep lists") {
			t.Errorf("%s: %v", name, err)
		}
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 48<<20 {
			t.Errorf("%s took %d bytes", name, taken)
		}
	}
}

// The job has 128,000 ranks with 26 neighbours and 40 functions each, on 1,000 nodes.
// A thousandth of it is read, under a thousandth of the limit.
func TestALargeJobFitsTwiceOver(t *testing.T) {
	const large = 1<<60 + 12345
	world := &World{Size: 128_000}
	for number := range 128 {
		rank := Rank{
			Rank: number, Node: "node0001", Run: large, Usage: Usage{Span: large, CPU: large},
			Timeline: RankTimeline{FinestStep, make([]byte, MaxPoints)},
		}
		for to := range 26 {
			rank.Peers = append(rank.Peers, Peer{To: 100_000 + to, Messages: 1e7, Bytes: 1e12})
		}
		for range 40 {
			rank.Calls = append(rank.Calls, CallTotal{Call: "MPI_Allreduce", Count: 1e7, Bytes: 1e12, Time: 1e12})
		}
		world.Ranks = append(world.Ranks, rank)
	}
	series := map[string][]float32{}
	for _, name := range []string{SeriesFabricBytes, SeriesEthernetBytes, SeriesTransmitWait, SeriesRetransmits} {
		series[name] = make([]float32, MaxPoints)
	}
	data, err := (&Profile{Worlds: []*World{world}, Nodes: []Node{{Timeline: NodeTimeline{FinestStep, series}}}}).Encode()
	if err == nil {
		_, err = decode(bytes.NewReader(data), limits{MostBytes / 2000, mostMemory / 2000})
	}
	if err != nil {
		t.Error(err)
	}
}
