package profile_test

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"commprof/profile"
)

func traced(t *testing.T, contents ...string) *profile.Profile {
	world := &profile.World{Size: len(contents)}
	for rank, content := range contents {
		trace := &profile.Trace{End: profile.TraceWhole}
		if err := trace.SetData(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))); err != nil {
			t.Fatal(err)
		}
		world.Ranks = append(world.Ranks, profile.Rank{Rank: rank, Trace: trace})
	}
	return &profile.Profile{Worlds: []*profile.World{world}}
}

func tracesOf(p *profile.Profile) (contents []string) {
	for _, rank := range p.Worlds[0].Ranks {
		content := []byte("none")
		if rank.Trace.Data != nil {
			content, _ = io.ReadAll(rank.Trace.Reader())
		}
		contents = append(contents, string(content))
	}
	return contents
}

func TestAFileHoldsItsTraces(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	want := []string{"first", "", "first", strings.Repeat("long", 3<<20)}
	got, err := profile.DecodeStream(bytes.NewReader(encode(t, traced(t, want...))))
	if err != nil || !slices.Equal(tracesOf(got), want) {
		t.Errorf("the traces differ: %v", err)
	}
}

func TestZstandardSkipsTheTraces(t *testing.T) {
	_, frames, _ := bytes.Cut(encode(t, traced(t, "first", "second")), []byte("\n"))
	reader, _ := zstd.NewReader(nil)
	if text, err := reader.DecodeAll(frames, nil); err != nil || !bytes.HasPrefix(text, []byte(`{"job"`)) {
		t.Errorf("%q: %v", text, err)
	}
}

func TestADamagedTraceCostsOnlyItself(t *testing.T) {
	data := encode(t, traced(t, "first", "second"))
	got, err := profile.Decode(bytes.NewReader(bytes.Replace(data, []byte("first"), []byte("worst"), 1)))
	if err != nil || !slices.Equal(tracesOf(got), []string{"none", "second"}) || len(got.Gaps) != 1 {
		t.Fatalf("%+v: %v", got, err)
	}
	for length := len("commprof profile 1\n"); length < len(data); length++ {
		if _, err := profile.Decode(bytes.NewReader(data[:length])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("cut to %d bytes: %v", length, err)
		}
	}
}

func TestLaterProgramsLoseTheirTracesFirst(t *testing.T) {
	room, second := profile.TraceRoom(10), traced(t, "second")
	kept, dropped := room.Admit(traced(t, "first")), room.Admit(second)
	if kept.TraceBytes() != 5 || len(kept.Gaps) != 0 || dropped.TraceBytes() != 0 || len(dropped.Gaps) != 1 || second.TraceBytes() != 6 {
		t.Errorf("kept %+v, dropped %+v", kept, dropped)
	}
}
