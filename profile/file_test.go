package profile_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/profile"
)

func encode(t testing.TB, p *profile.Profile) []byte {
	t.Helper()
	data, err := p.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRoundTripKeepsAllSixtyFourBits(t *testing.T) {
	want := part("k", 1, 2, 0, 3)
	want.Worlds[0].Cells = []profile.Cell{{CellKey: profile.CellKey{Comm: profile.Comm{ID: 1<<64 - 1}}, Bytes: 1<<63 + 1}}
	got, err := profile.Decode(bytes.NewReader(encode(t, want)))
	if difference := cmp.Diff(want, got); err != nil || difference != "" {
		t.Error(err, difference)
	}
}

func TestDecodeRefusesDamage(t *testing.T) {
	good := encode(t, part("k", 1, 2, 0))
	for length := range len(good) {
		if _, err := profile.Decode(bytes.NewReader(good[:length])); err == nil {
			t.Fatalf("the first %d of %d bytes were accepted", length, len(good))
		}
	}
	if _, err := profile.Decode(strings.NewReader("<html>")); !errors.Is(err, profile.ErrNotProfile) {
		t.Error(err)
	}
	if _, err := profile.Decode(strings.NewReader("commprof profile 2\n")); err == nil || !strings.Contains(err.Error(), "newer commprof") {
		t.Error(err)
	}
	strayPeer := part("k", 1, 2, 0)
	strayPeer.Worlds[0].Ranks[0].Peers = []profile.Peer{{To: 4}}
	for _, bad := range []*profile.Profile{part("k", 1, 2, 4), part("k", 1, 2, 1, 1), strayPeer, {Worlds: []*profile.World{nil}}} {
		if _, err := profile.Decode(bytes.NewReader(encode(t, bad))); err == nil {
			t.Errorf("%+v was accepted", bad.Worlds[0])
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(f, part("k", 1, 2, 0, 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := profile.Decode(bytes.NewReader(data)); err == nil {
			if _, err := profile.Decode(bytes.NewReader(encode(t, profile.Merge(p)))); err != nil {
				t.Error(err)
			}
		}
	})
}
