package profile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"commprof/profile/reason"
)

// tally is a section in its second version.
type tally []int

func (tally) Kind() Kind                           { return Kind{"tally", 2} }
func (t tally) Merge(more []Section) Section       { return concat(t, more) }
func (t tally) Shrink(Level, Gap) (Section, []Gap) { return t, nil }
func (t tally) Weight() int64                      { return weigh(t) }

func (t tally) Validate() error {
	if slices.Contains(t, -1) {
		return errors.New("negative")
	}
	return nil
}

func fileOf(t *testing.T, sections string) *bytes.Reader {
	packer, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(packer.EncodeAll([]byte(`{"sections":[`+sections+`]}`), []byte("commprof profile 1\n")))
}

func TestUnknownSectionsAreCarriedAlong(t *testing.T) {
	const newer = `{"name":"worlds","version":2,"parts":[{"exact":18446744073709551615}]}`
	var parts []*Profile
	for _, sections := range []string{
		`{"name":"tally","version":1,"parts":[[1]]},{"name":"tally","version":3,"parts":["later"]},` + newer,
		`{"name":"tally","version":2,"parts":[[2],[3]]},{"name":"tally","version":3,"parts":["still"]}`,
		`{"name":"worlds","version":1,"parts":[[{"size":1,"ranks":[{}]}]]}`,
	} {
		part, err := DecodePart(fileOf(t, sections))
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, part)
	}
	data, err := Merge(parts...).Encode()
	if err != nil {
		t.Fatal(err)
	}
	got, err := Decode(bytes.NewReader(data))
	if err == nil {
		err = got.Unpack(tally{})
	}
	if err != nil {
		t.Fatal(err)
	}
	const want = `[{"name":"tally","version":2,"parts":[[1,2,3]]},{"name":"tally","version":3,"parts":["later","still"]},` + newer + `]`
	if stored, _ := got.More.MarshalJSON(); string(stored) != want || len(got.Worlds) != 1 {
		t.Errorf("%s, and the worlds %+v", stored, got.Worlds)
	}
}

func TestAnUnknownSectionCountsTowardTheLimits(t *testing.T) {
	const size = 1 << 20
	file := fileOf(t, fmt.Sprintf(`{"name":"large","version":1,"parts":[%q]}`, strings.Repeat("x", size)))
	if p, err := Decode(file); err != nil || p.Weight() < size {
		t.Errorf("it weighs too little: %v", err)
	}
	if _, err := decode(file, limits{stored: size, memory: size}); !errors.Is(err, ErrTooLarge) {
		t.Error(err)
	}
}

func TestBadSectionsAreRefused(t *testing.T) {
	for sections, want := range map[string]string{
		`null`:             "no name",
		`{"name":"tally"}`: "no version",
		`{"name":"tally","version":1,"parts":[{}]}`:      "cannot unmarshal",
		`{"name":"tally","version":1,"parts":[[-1]]}`:    "negative",
		`{"name":"worlds","version":1,"parts":[[null]]}`: "no ranks",
	} {
		p, err := Decode(fileOf(t, sections))
		if err == nil {
			err = p.Unpack(tally{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", sections, err)
		}
	}
}

func TestShrinkStopsAtTheFirstLevelThatFits(t *testing.T) {
	whole := &Profile{Worlds: []*World{{
		Size:   2,
		Ranks:  []Rank{{Peers: []Peer{{To: 0}, {To: 1}}}},
		Cells:  []Cell{{CellKey: CellKey{Site: Site{Offset: 1}}}, {CellKey: CellKey{Site: Site{Offset: 2}}}},
		Stacks: []Stack{{}},
	}}}
	items := func(p *Profile) int64 {
		world := p.Worlds[0]
		return int64(len(world.Ranks[0].Peers) + len(world.Cells) + len(world.Stacks))
	}
	for budget, want := range map[Budget]int64{
		{Bytes: 5}: 5, {Bytes: 4}: 4, {Bytes: 3}: 3, {}: 2, {Bytes: 3, Leeway: 1}: 4, {Leeway: 2}: 3,
	} {
		got := whole.Shrink(items, budget, Gap{Reason: reason.LaterPrograms})
		if items(got) != want || (len(got.Gaps) == 1) != (want < 5) || items(whole) != 5 {
			t.Errorf("%+v leaves %d, want %d; %+v", budget, items(got), want, got.Gaps)
		}
	}
}

func TestAnUnknownSectionGoesBeforeAnyOtherDetail(t *testing.T) {
	list := `{"name":"long","version":1,"parts":[[` + strings.Repeat("0,", 9999) + `0]]}`
	whole, err := Decode(fileOf(t, list))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := decode(fileOf(t, list), limits{stored: 1 << 20, memory: whole.Weight() + 1<<10}); err != nil {
		t.Errorf("a reader takes it for more than its weight: %v", err)
	}
	whole.Worlds = []*World{{Size: 1, Ranks: []Rank{{}}, Stacks: []Stack{{}}}}
	why := Gap{Reason: reason.ServerFull}
	if got := whole.Shrink((*Profile).Weight, Budget{Bytes: whole.Weight()}, why); got != whole {
		t.Errorf("within the budget: %+v", got.Gaps)
	}
	got := whole.Shrink((*Profile).Weight, Budget{Bytes: whole.Weight() - 1}, why)
	if len(got.More) > 0 || len(got.Worlds[0].Stacks) != 1 || !slices.Equal(got.Gaps, []Gap{why.About(reason.Unread)}) {
		t.Errorf("%d unread sections, %+v and %+v", len(got.More), got.Worlds[0], got.Gaps)
	}
	if got := whole.Shrink((*Profile).Weight, Budget{}, why); len(got.More) > 0 || !got.Worlds[0].Reduced || len(whole.More) != 1 {
		t.Errorf("with no room: %+v", got.Gaps)
	}
}
