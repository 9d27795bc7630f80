package ranks

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"commprof/analysis/live"
	"commprof/collector/source"
	"commprof/collector/symbols"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/report/view/reasons"
	"commprof/test/forge"
	"commprof/test/rig"
)

func watchFolder(t testing.TB) (string, *Source) {
	folder := t.TempDir()
	ranks := Start(source.Job{Folder: folder, UID: uint32(os.Geteuid())})
	t.Cleanup(ranks.Close)
	return folder, ranks
}

// collect takes one round, with a helper that names nothing.
func collect(t testing.TB, ranks *Source, final bool) (found *profile.Profile) {
	t.Helper()
	found = &profile.Profile{}
	_, err := ranks.Collect(t.Context(), source.Round{
		Steps: []source.Step{{Step: profile.Step{Node: "n"}, Helper: symbols.NewHelper("false")}}, Final: final,
		Resumed: func() bool { return false },
		Keep: func(part source.Part) error {
			found = profile.Merge(found, part.Profile)
			return nil
		},
	})
	rig.Check(t, err)
	return found
}

// harvestAll goes on as at a job's end, and names no sites. It also returns the heaviest harvest's weight.
func harvestAll(t testing.TB, ranks *Source) (all *profile.Profile, heaviest int64) {
	t.Helper()
	parts := []*profile.Profile{}
	for more := true; more; {
		h, err := ranks.harvest("n", true)
		rig.Check(t, err)
		var held int64
		for _, found := range h.finds {
			if parts = append(parts, found.Profile); len(found.Worlds) > 0 {
				held += weight(found.Profile)
			}
		}
		progress, err := ranks.discard(h.names)
		rig.Check(t, err)
		heaviest, more = max(heaviest, held), h.more && progress
	}
	return profile.Merge(parts...), heaviest
}

func explains(p *profile.Profile, text string) bool {
	return slices.ContainsFunc(p.Gaps, func(gap profile.Gap) bool { return strings.Contains(reasons.Say(gap).Why, text) })
}

func TestABadFileCostsOnlyItself(t *testing.T) {
	outside := t.TempDir()
	secret := forge.Plant(t, outside, forge.Rank(1, 2, 1)).Name()
	for name, test := range map[string]struct {
		spoil func(path string) error
		why   string
	}{
		"garbage": {func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte{0xff}, 1<<20), 0o600) }, "not a segment"},
		"huge":    {func(path string) error { return os.Truncate(path, 1<<40) }, "too large"},
		"short":   {func(path string) error { return os.Truncate(path, 100) }, "cut short"},
		"link":    {func(path string) error { _ = os.Remove(path); return os.Symlink(secret, path) }, "not a plain file"},
		"pipe":    {func(path string) error { _ = os.Remove(path); return unix.Mkfifo(path, 0o600) }, "not a plain file"},
		"folder":  {func(path string) error { _ = os.Remove(path); return os.MkdirAll(path+"/a/b", 0o700) }, "not a plain file"},
	} {
		for _, opened := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", already open: ", opened), func(t *testing.T) {
				folder, ranks := watchFolder(t)
				forge.Plant(t, folder, forge.Rank(0, 2, 1))
				bad := forge.Plant(t, folder, forge.Rank(1, 2, 3)).Name()
				if opened {
					_, err := ranks.harvest("n", false)
					rig.Check(t, err)
				}
				rig.Check(t, test.spoil(bad))
				ranks.Sample(t.Context(), time.Now())
				ranks.Pulses(time.Now(), nil)
				got, _ := harvestAll(t, ranks)
				// An open file that is swapped stays the one that was opened.
				swapped := opened && test.why == "not a plain file"
				if swapped && len(got.Worlds[0].Cells) != 3 ||
					!swapped && (len(got.Worlds[0].Ranks) != 1 || !explains(got, "refused") || !opened && !explains(got, test.why)) {
					t.Errorf("%d ranks, %d cells, gaps %+v", len(got.Worlds[0].Ranks), len(got.Worlds[0].Cells), got.Gaps)
				}
				if _, err := os.Stat(secret); err != nil {
					t.Error(err)
				}
				if left, _ := os.ReadDir(folder); len(left) > 0 {
					t.Errorf("left: %v", left)
				}
			})
		}
	}
}

func TestAHardLinkToAnothersSegmentIsNotRead(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it takes root to own files as two users")
	}
	const user = 4242
	folder, roots := t.TempDir(), forge.Plant(t, t.TempDir(), forge.Rank(0, 1, 1)).Name()
	rig.Check(t, os.Chown(folder, user, user))
	rig.Check(t, os.Link(roots, filepath.Join(folder, "mine.segment")))
	ranks := Start(source.Job{Folder: folder, UID: user})
	defer ranks.Close()
	if got, _ := harvestAll(t, ranks); len(got.Worlds) != 0 || !explains(got, "of the job's owner") {
		t.Errorf("%+v", got)
	}
	if info, err := os.Stat(roots); err != nil || info.Size() != segment.Size {
		t.Error(info, err)
	}
}

func TestRanksAreFoundAmongManyFiles(t *testing.T) {
	folder, ranks := watchFolder(t)
	for i := range 3 * maxFiles {
		rig.Check(t,
			os.WriteFile(filepath.Join(folder, fmt.Sprint(i, []string{".junk", segment.SuffixRecording, segment.SuffixStarting}[i%3])),
				nil, 0o600))
	}
	for rank := range int32(4) {
		forge.Plant(t, folder, forge.Rank(rank, 4, 1))
	}
	if got, _ := harvestAll(t, ranks); len(got.Worlds) != 1 || len(got.Worlds[0].Ranks) != 4 {
		t.Errorf("%+v", got.Worlds)
	}
}

func TestSegmentsThatDecodeLargeAreBounded(t *testing.T) {
	folder, ranks := watchFolder(t)
	const size = 12
	for rank := range int32(size) {
		l := forge.Rank(rank, size, segment.MaxCells)
		copy(l.Text[:], bytes.Repeat([]byte("x"), len(l.Text)))
		for i := range l.Stacks {
			l.Stacks[i] = segment.Stack{Hash: 1, Call: 1, Depth: segment.MaxFrames}
			for frame := range l.Stacks[i].Frames {
				l.Stacks[i].Frames[frame] = segment.ScriptFrame | uint64(i)
			}
		}
		copy(l.Modules[0].Path[:], bytes.Repeat([]byte("y"), 400))
		forge.Plant(t, folder, l)
	}
	got, heaviest := harvestAll(t, ranks)
	if heaviest > heaviestHarvest+heaviestRank || len(got.Worlds) != 1 ||
		len(got.Worlds[0].Ranks) != size || !explains(got, "will hold at once") {
		t.Fatalf("one harvest weighed %d MiB; %d worlds; %+v", heaviest>>20, len(got.Worlds), got.Gaps)
	}
	if sends := got.Worlds[0].Ranks[size-1].Calls[0].Count; sends != 7*segment.MaxCells {
		t.Errorf("%d sends", sends)
	}
}

func TestLivingRanksPastTheQuotaAreNamed(t *testing.T) {
	folder, ranks := watchFolder(t)
	ranks.most = 2
	for rank := range int32(3) {
		forge.Plant(t, folder, forge.Rank(rank, 3, 1))
	}
	found := &profile.Profile{}
	for range 2 {
		part := collect(t, ranks, false)
		found = profile.Merge(found, part)
	}
	if left, _ := os.ReadDir(folder); len(left) != 2 || !explains(found, "collector.job_limit") {
		t.Errorf("left: %v; %+v", left, found.Gaps)
	}
}

// A user can write anything to a segment, before it is opened and after, and cut it short. All that the collector
// makes of it must still be something that the server can read.
func FuzzSegment(f *testing.F) {
	var l segment.Layout
	for _, table := range []uintptr{
		0, 48, 96, unsafe.Offsetof(l.Threads), unsafe.Offsetof(l.Cells), unsafe.Offsetof(l.OtherCells),
		unsafe.Offsetof(l.Modules), unsafe.Offsetof(l.CallNames),
	} {
		f.Add(uint32(table+16), []byte{0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f},
			uint32(table+24), bytes.Repeat([]byte{0xff}, 24), uint32(0))
		f.Add(uint32(table+40), []byte{1, 0, 0, 0, 0, 0, 0, 0}, uint32(table), []byte{3}, uint32(table))
	}
	f.Fuzz(func(t *testing.T, before uint32, first []byte, after uint32, second []byte, cut uint32) {
		folder, ranks := watchFolder(t)
		sound := forge.Rank(0, 2, 3)
		sound.Threads[0] = segment.Thread{Call: 2, Site: 9, Since: 5}
		file := forge.Plant(t, folder, sound)
		check := func(p *profile.Profile) *profile.Profile {
			data, err := p.Encode()
			rig.Check(t, err)
			decoded, err := profile.DecodePart(bytes.NewReader(data))
			rig.Check(t, err)
			return decoded
		}
		for i, garbage := range [][]byte{first, second} {
			_, err := file.WriteAt(garbage, int64([]uint32{before, after}[i])%segment.Size)
			rig.Check(t, err)
			if cut > 0 && i == 1 {
				rig.Check(t, file.Truncate(int64(cut)))
			}
			_, err = ranks.harvest("n", false)
			rig.Check(t, err)
			now := time.Now().Add(time.Duration(i) * time.Minute)
			ranks.Sample(t.Context(), now)
			pulses := check(&profile.Profile{Pulses: ranks.Pulses(now, nil)})
			live.Of(profile.Job{}, nil, []profile.Snapshot{{Content: pulses}}, nil, live.Settings{}, now)
		}
		all, _ := harvestAll(t, ranks)
		check(all)
	})
}
