package collector

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"commprof/collector/source"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/test/rig"
)

// fans is a toy section: a total, which always stays, and detail, which may go.
type fans struct {
	Turns  int   `json:"turns"`
	Speeds []int `json:"speeds,omitempty"`
}

func (fans) Kind() profile.Kind { return profile.Kind{Name: "fans", Version: 1} }

func (f fans) Merge(more []profile.Section) profile.Section {
	for _, section := range more {
		other := section.(fans)
		f = fans{f.Turns + other.Turns, slices.Concat(f.Speeds, other.Speeds)}
	}
	return f
}

func (f fans) Shrink(_ profile.Level, why profile.Gap) (profile.Section, []profile.Gap) {
	if len(f.Speeds) == 0 {
		return f, nil
	}
	return fans{Turns: f.Turns}, []profile.Gap{why.About("fan speeds")}
}

func (f fans) Weight() int64 { return 8 * int64(1+len(f.Speeds)) }

func (f fans) Validate() error {
	if f.Turns < 0 {
		return errors.New("a fan turned backwards")
	}
	return nil
}

// fanSource is its source, which reads 100 turns each time.
type fanSource struct{ read fans }

func (s *fanSource) Sample(context.Context, time.Time) time.Time {
	s.read = fans{s.read.Turns + 100, append(s.read.Speeds, 100)}
	return time.Time{}
}

func (s *fanSource) Collect(_ context.Context, round source.Round) (bool, error) {
	if !round.Final || s.read.Turns == 0 {
		return false, nil
	}
	err := round.Keep(source.Part{Profile: s.Snapshot("")[0], Step: round.Latest().Step, Subject: []any{"fans"}, Bulky: true})
	if err == nil {
		s.read = fans{}
	}
	return false, err
}

func (s *fanSource) Snapshot(string) []*profile.Profile {
	content := &profile.Profile{}
	content.Add(s.read)
	return []*profile.Profile{content}
}

func (*fanSource) Close() {}

// newSource takes a source that nothing else knows from two nodes, through their spools and the database, to a reader that knows it.
func (s site) newSource(t *testing.T) {
	const id = 6
	for node := range 2 {
		settings := newNode(t, s.settings)
		d := openDaemon(t, settings)
		job := d.newJob(runStep(t, settings, id, 1, 1), slog.New(slog.DiscardHandler))
		defer job.sources.Close()
		job.sources.all = append(job.sources.all, &fanSource{})
		job.allowance.sent = int64(node) * (job.allowance.limit + 1) // so the second node may send only totals
		job.sources.Sample(t.Context())
		if live, _ := profile.Find[fans](job.sources.Snapshot("n")); live.Turns != 100 {
			t.Errorf("the snapshot has %+v", live)
		}
		if done, err := job.advance(t.Context()); !done || err != nil {
			t.Fatal(done, err)
		}
		rig.Check(t, d.uploader.drain(t.Context()))
	}

	merged, _ := s.stored(t, id)
	isFans := func(section profile.Section) bool { return section.Kind() == fans{}.Kind() }
	if _, known := profile.Find[fans](merged); known || !slices.ContainsFunc(merged.More, isFans) {
		t.Fatalf("a server that does not know the section has %+v", merged.More)
	}
	data, err := merged.Encode()
	rig.Check(t, err)
	got, err := profile.Decode(bytes.NewReader(data))
	rig.Check(t, err)
	rig.Check(t, got.Unpack(fans{}))
	found, _ := profile.Find[fans](got)
	if found.Turns != 200 || len(found.Speeds) != 1 || !got.HasGapAbout("fan speeds") || len(got.Worlds) != 2 || len(got.Nodes) != 2 {
		t.Errorf("%+v, beside %d worlds and %d nodes; %+v", found, len(got.Worlds), len(got.Nodes), got.Gaps)
	}
}

func TestAStepThatStartsDuringAFinalRoundKeepsItsRanks(t *testing.T) {
	settings := newNode(t, config.Defaults())
	folder := runStep(t, settings, 1, 1, 1)
	job := openDaemon(t, settings).newJob(folder, slog.New(slog.DiscardHandler))
	defer job.sources.Close()
	records, err := folder.Steps()
	rig.Check(t, err)
	runStep(t, settings, 1, 0, 0)

	var kept []*profile.Profile
	collect := func(final bool) (more bool) {
		round := job.roundOf(t.Context(), records, final)
		round.Keep = func(part source.Part) error {
			kept = append(kept, part.Profile)
			return nil
		}
		more, err := job.sources.Collect(t.Context(), round)
		rig.Check(t, err)
		return more
	}
	for range 2 {
		more := collect(true)
		if got := profile.Merge(kept...); !more || len(got.Worlds) > 0 || len(got.Nodes) != 1 {
			t.Fatalf("more: %v; kept %+v, want no ranks, and the node's counters once", more, got)
		}
	}
	// With no Sample between, as naming sites may put that off until the new step has long run.
	records, err = folder.Steps()
	rig.Check(t, err)
	if more, got := collect(true), profile.Merge(kept...); more || len(got.Worlds) != 1 || len(got.Nodes) != 2 {
		t.Errorf("more: %v; %+v", more, got)
	}
}
