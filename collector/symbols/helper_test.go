package symbols

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/profile"
	"commprof/profile/reason"
	"commprof/report/view/reasons"
)

// The helper runs as the user, who can take it over. These stand for what they could then make it do.
func TestAHelperIsNotTrusted(t *testing.T) {
	for script, want := range map[string]string{
		"exec yes":            "failed",
		"kill -SEGV $$":       "failed",
		"kill -STOP $$":       "longer than",
		`echo '{"names":[]}'`: "does not match",
		`printf '{"names":[{"function":"%099999d"}]}' 0`: "",
	} {
		patience := time.Minute
		if want == "longer than" {
			patience = 100 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		world := &profile.World{Cells: []profile.Cell{{CellKey: profile.CellKey{Site: profile.Site{Module: "/app"}}}}}
		gaps := NewHelper("/bin/sh", "-c", script).Name(ctx, []*profile.World{world})
		cancel()
		if want == "" && len(world.Cells[0].Site.Function) != nameLimit ||
			want != "" && (len(gaps) != 1 || !strings.Contains(reasons.Say(gaps[0]).Why, want)) {
			t.Errorf("%s: %+v, and a name of %d bytes", script, gaps, len(world.Cells[0].Site.Function))
		}
	}
}

func TestAHelperJoinsOnlyItsUsersGroups(t *testing.T) {
	helper := NewHelper("true").As(&syscall.Credential{Uid: 1000, Gid: 100, Groups: []uint32{200}})
	for group, want := range map[uint32]bool{100: true, 200: true, 0: false, 300: false} {
		if member, isMember := helper.InGroup(group); isMember != want || isMember && member.user.Gid != group || helper.user.Gid != 100 {
			t.Errorf("group %d: %v, as %+v", group, isMember, member.user)
		}
	}
}

func TestHostileBinariesGetAnAnswer(t *testing.T) {
	folder := t.TempDir()
	sound, err := os.ReadFile("/bin/sh")
	if err != nil {
		t.Fatal(err)
	}
	sites := []profile.Site{{Module: filepath.Join(folder, "pipe")}, {Module: "/dev/zero"}}
	if err := unix.Mkfifo(sites[0].Module, 0o600); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 100 {
		// The headers are at the start, and the table of sections at the end.
		spoilt := bytes.Clone(sound)
		for range 8 {
			spoilt[len(spoilt)-1-random.IntN(2000)] = byte(random.Uint32())
		}
		spoilt[16+random.IntN(400)] = 0xff
		sites = append(sites, profile.Site{Module: filepath.Join(folder, strings.Repeat("a", i+1)), Offset: 0x5000})
		if err := os.WriteFile(sites[len(sites)-1].Module, spoilt, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := nameSites(sites).clipped()
	if _, err := json.Marshal(got); err != nil || len(got.Names) != len(sites) ||
		len(got.Gaps) <= 2 || !strings.Contains(got.Gaps[1].Detail, "not a plain file") {
		t.Errorf("%v; %d names; %+v", err, len(got.Names), got.Gaps)
	}
}

func TestTheCacheAsksOnce(t *testing.T) {
	asked := filepath.Join(t.TempDir(), "asked")
	helper := NewHelper("/bin/sh", "-c", `echo >>"$0"; echo '{"names":[{"function":"solve"}]}'`, asked)
	var cache Cache
	for range 3 {
		site := &profile.Site{Module: "/app", Offset: 1}
		if cache.Name(t.Context(), helper, []*profile.Site{site}, time.Minute); site.Function != "solve" {
			t.Errorf("%+v", site)
		}
	}
	if lines, _ := os.ReadFile(asked); len(lines) != 1 {
		t.Errorf("it asked %d times", len(lines))
	}
}

func TestAUsersJobsShareNames(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can run a helper as another user")
	}
	// Each helper's answer differs, so jobs with the same name have had it from one helper.
	const named = `echo '{"names":[{"function":"'$$'"}]}'`
	const id, fingerprint = "00112233445566778899aabbccddeeff00112233", "0011223344556677"
	const unread = `echo '{"names":[{"function":"'$$'"}],"gaps":[{"reason":"module_unreadable","name":"/app"}]}'`
	for _, test := range []struct {
		script, buildID string
		users           uint32
		most, least     int
	}{
		{named, id, 1, perUser, 1}, {named, id, 12, 12, 12},
		{named, "", 1, 12, 12}, {named, fingerprint, 1, 12, 12}, {unread, id, 1, 12, 12},
	} {
		helper, sites := NewHelper("/bin/sh", "-c", test.script), make([]*profile.Site, 12)
		var jobs sync.WaitGroup
		for i := range sites {
			world := &profile.World{Cells: make([]profile.Cell, 1)}
			sites[i] = world.Sites()[0]
			sites[i].Module, sites[i].BuildID = "/app", test.buildID
			jobs.Go(func() {
				helper.As(&syscall.Credential{Uid: 1000 + uint32(i)%test.users}).Name(t.Context(), []*profile.World{world})
			})
		}
		jobs.Wait()
		answers := map[string]bool{}
		for _, site := range sites {
			answers[site.Function] = true
		}
		if answers[""] || len(answers) > test.most || len(answers) < test.least {
			t.Errorf("%+v: the answers were %v", test, answers)
		}
	}
}

func TestAHelperGivesOnlyItsOwnKindsOfGap(t *testing.T) {
	long := strings.Repeat("x", 2*nameLimit)
	got := answer{Gaps: []profile.Gap{
		{Reason: reason.SwitchedOff}, {What: long}, {Reason: reason.ModuleUnreadable, Name: long, Detail: long, Ranks: long},
	}}.clipped().Gaps
	if len(got) != 1 || got[0] != (profile.Gap{Reason: reason.ModuleUnreadable, Name: long[:nameLimit], Detail: long[:nameLimit]}) {
		t.Errorf("%.80v", got)
	}
}
