package compatibility_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"commprof/analysis/replay"
	"commprof/profile"
	"commprof/test/rig"
)

// judgements are the parts of a report that a later analysis may improve, and the command, which is now filtered. All else was measured.
var judgements = regexp.MustCompile(`^\.(findings|health|too_short|not_measured)|` +
	`\.(wait_\w+|mpi_transfer|waited_for|pattern|placement|command)\b`)

// plainWord is the only kind of argument in the fixtures that is withheld. Later builds had withheld it already.
var plainWord = regexp.MustCompile(` ([a-z]+|<withheld-\w+>)`)

// machinePaths would tell where a fixture was made.
var machinePaths = regexp.MustCompile(`[^\w./](/tmp|/home|/root|/work)/[\w./-]*`)

// body is a profile's JSON, read without the code under test.
func body(t *testing.T, data []byte) []byte {
	t.Helper()
	_, packed, _ := bytes.Cut(data, []byte("\n"))
	decoder, err := zstd.NewReader(nil)
	rig.Check(t, err)
	defer decoder.Close()
	text, err := decoder.DecodeAll(packed, nil)
	rig.Check(t, err)
	return text
}

// openWhole decodes a profile, and checks that each of its values would be written again.
func openWhole(t *testing.T, what string, data []byte) *profile.Profile {
	t.Helper()
	opened, err := profile.Decode(bytes.NewReader(data))
	rig.Check(t, err)
	again, err := opened.Encode()
	rig.Check(t, err)
	checkKept(t, what, body(t, data), body(t, again), nil)
	if path := machinePaths.Find(body(t, data)); path != nil {
		t.Errorf("%s has the path %s", what, path)
	}
	return opened
}

// checkReplays holds the traces' own format, as a replay reads every event.
func checkReplays(t *testing.T, traced *profile.Profile) {
	t.Helper()
	for _, world := range traced.Worlds {
		old := world.Replay
		world.Replay = nil
		rig.Check(t, replay.Annotate(t.Context(), &profile.Profile{Worlds: []*profile.World{world}}))
		if now := world.Replay; old == nil || now == nil || now.Failure != "" || now.Events != old.Events || now.Measured != old.Measured {
			t.Errorf("the trace of %s gave %+v, and now gives %+v", world.Program, old, now)
		}
	}
}

func TestProfilesOpenWhole(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		shell, file := rig.NewShell(t, "COMMPROF_CONFIG="+os.DevNull), f.path("profile.commprof")
		opened := openWhole(t, "the profile", read(t, file))
		old := read(t, f.path(fmt.Sprintf("answers/report-%d.json.gz", opened.Job.ID)))
		checkKept(t, "its report", old, []byte(shell.Must(rig.Commprof(), "report", file, "--format", "json")), judgements)
		for i, world := range shell.Report(file).Worlds {
			want := plainWord.ReplaceAllString(opened.Worlds[i].Command, " #")
			if shown := regexp.MustCompile(`<withheld-\w+>`).ReplaceAllString(world.Command, "#"); shown != want {
				t.Errorf("%q is shown as %q", opened.Worlds[i].Command, world.Command)
			}
		}
		for format, want := range map[string]string{"text": "losses.c:", "html": "losses.c:", "pdf": "%%EOF"} {
			if !strings.Contains(shell.Must(rig.Commprof(), "report", file, "--full", "--format", format), want) {
				t.Errorf("the %s report lacks %s", format, want)
			}
		}
	})
}

// The folders are those of commprof save, and of commprof run around a launcher and under one. All are traced.
func TestUsersFoldersOpenWhole(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		if !f.hasTraces() {
			t.Skip("that build had no traces")
		}
		shell := rig.NewShell(t, "COMMPROF_CONFIG="+os.DevNull)
		for _, name := range []string{"saved", "local", "ranks"} {
			now := shell.Must(rig.Commprof(), "report", f.path("folders/"+name), "--format", "json")
			mayDiffer := judgements
			if name != "saved" { // Without Slurm the core time was the ranks' own, and is now the whole command's.
				mayDiffer = regexp.MustCompile(`^\.core_hours|` + judgements.String())
			}
			checkKept(t, name, read(t, f.path("answers/folder-"+name+".json.gz")), []byte(now), mayDiffer)
			// A message's arrow.
			rig.CheckContains(t, shell.Must(rig.Commprof(), "export", f.path("folders/"+name), "--format", "perfetto"), `{"ph":"f"`)
		}
		for _, file := range glob(t, f.path("folders/*/"+profile.FileName)) {
			checkReplays(t, openWhole(t, file, read(t, file)))
		}
		for _, file := range glob(t, f.path("folders/ranks/parts/*")) {
			openWhole(t, file, read(t, file))
		}
	})
}

func TestANewerProfileIsRefusedAndKept(t *testing.T) {
	shell := rig.NewShell(t, "COMMPROF_CONFIG="+os.DevNull)
	content := fmt.Sprintf("commprof profile %d\nwhatever a later release writes", profile.FormatVersion+1)
	rig.Check(t, os.MkdirAll(filepath.Join(shell.Folder, "ranks", "parts"), 0o700))
	newer := shell.Write(profile.FileName, content)
	shell.Write("ranks/parts/rank-0.commprof", content)
	refusal := fmt.Sprintf("has format %d, and this commprof reads up to %d: use a newer commprof",
		profile.FormatVersion+1, profile.FormatVersion)
	for _, command := range []string{"report", "pattern", "place"} {
		for _, source := range []string{newer, ".", "ranks"} {
			if result := shell.Run(rig.Commprof(), command, source); result.Status != 1 || !strings.Contains(result.Stderr, refusal) {
				t.Errorf("%s %s: %+v", command, source, result)
			}
		}
	}
	result := shell.Run(rig.Commprof(), "report", fixtures(t)[0].path("profile.commprof"), "-o", newer)
	if result.Status != 1 || string(read(t, newer)) != content {
		t.Errorf("a report was written over it: %+v", result)
	}
}
