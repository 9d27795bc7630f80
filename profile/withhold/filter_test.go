package withhold_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/withhold"
	"commprof/test/rig"
)

func keyed(secret string) withhold.Filter {
	return withhold.New(func() []byte { return []byte(secret) }, nil)
}

var anyMark = regexp.MustCompile(`<withheld-[0-9a-f]{8}>`)

// launched takes words that bars separate.
func launched(line string) *profile.World {
	return &profile.World{Launch: &profile.Launch{Words: strings.Split(line, "|"), Directory: "/run1"}}
}

func TestOnlyWhatIsKnownToBeHarmlessIsShown(t *testing.T) {
	files := map[string]bool{"/run1/in.dat": true, "/data/mesh": true, "/my dir/app": true}
	for line, want := range map[string]string{
		"./app|-n|4|--steps=100|1e-6|-0.5|64x64x32|0-3,8|2GiB|--use-gpu|true": "",
		"lmp|-in|in.dat|--mesh=/data/mesh|-iin.dat|-ksp_type|+p4|--|-":        "",
		"/my dir/app|nx=64|amr.max_level=2|OMP_NUM_THREADS=4|UCX_TLS=rc,sm":   "",
		"python3|-u|-m|mpi4py|-m|pkg.solve|--numSteps|3":                      "",

		"app|--password|hunter2|other.dat|hunter2/../in.dat":    "app --password # # #",
		"app|-phunter|-pS3cret|-u|root:hunter2|-phunter=2":      "app -p# -p# -u # -p#",
		"app|--token=hunter2|--url=https://me:hunter2@h/x":      "app --token=# --url=#",
		"app|postgres://me:hunter2@db/x?user=me|KEY=hunter2":    "app # KEY=#",
		"app|HUNTER==|hunter=|--password|hunter=2|Xk3=9":        "app # # --password # #",
		"app|--xK9fQ2mZ7|--a8f3c91d77e0|12345678901234567890":   "app # # #",
		"app|--phrase|my 1234 -x|-ksp_x9Qz7|deadbeef":           "app --phrase # -k# #",
		"sh|-c|./app --token hunter2":                           "sh -c #",
		"sh|-c|UCX_TLS=tcp ./app hunter2|UCX_TLS=tcp,A=hunter2": "sh -c UCX_TLS=# UCX_TLS=#",
		"python|-c|login('hunter2')|hunter2":                    "python -c # #",
		"python|-chunter|hunter2":                               "python -c# #",
		"python|-Bmpkg|hunter2":                                 "python -B# #",
		"perl|-|hunter2":                                        "perl - #",
		"julia|--cookie|hunter2|heat.jl|hunter2":                "julia --cookie # heat.jl #",
		"R|--no-echo|--args|3|hunter2":                          "R --no-echo --args 3 #",
		"app --password hunter2":                                "#",
	} {
		if want == "" {
			want = strings.ReplaceAll(line, "|", " ")
		}
		if got := anyMark.ReplaceAllString(keyed("k").World(launched(line), files).Command, "#"); got != want {
			t.Errorf("%s gives %q, want %q", line, got, want)
		}
	}
}

func TestFilesAreLookedForInTheRanksFolder(t *testing.T) {
	got := withhold.Paths(launched("app|4|in.dat|--mesh=/data/mesh|x/../y"))
	if want := []string{"/run1/in.dat", "/data/mesh", "/run1/x/../y"}; !slices.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestSettingsAreShownByExactNameOrByShape(t *testing.T) {
	site := &config.Config{}
	site.MPIT.Environment, site.MPIT.Control = []string{"OUR_MODE", "OUR_*"}, []string{"our_mode pml_ob1_major_version"}
	shown := map[string]string{"UCX_TLS": "rc,sm", "UCX_ANY": "8k", "FI_ANY": "yes", "OUR_MODE": "fast", "our_mode": "fast"}
	all := map[string]string{"UCX_PASS": "hunter2", "OMPI_MCA_btl_x": "hunter2", "OUR_LOGIN": "hunter2"}
	maps.Copy(all, shown)
	raw := &profile.World{Settings: profile.Settings{Environment: all, Control: all, Forced: all, EagerLimits: all}}
	s := withhold.New(func() []byte { return nil }, site).World(raw, nil).Settings
	for _, table := range []map[string]string{s.Environment, s.Control, s.Forced, s.EagerLimits} {
		for name := range all {
			if got := table[name]; shown[name] != "" && got != shown[name] || shown[name] == "" && !anyMark.MatchString(got) {
				t.Errorf("%s is %q", name, got)
			}
		}
	}
}

func TestHashesDependOnTheValueTheSiteAndTheUser(t *testing.T) {
	site := func(password string) withhold.Filter {
		file := filepath.Join(t.TempDir(), "password")
		rig.Check(t, os.WriteFile(file, []byte(password), 0o600))
		return withhold.OfDaemon(config.Account{PasswordFile: file}, nil)
	}
	node1, node2 := site("ours"), site("ours")
	usual := node1.For(1000).World(launched("app|a"), nil)
	if again := node2.For(1000).World(launched("app|a"), nil); again.Command != usual.Command || *again.Filtered != *usual.Filtered {
		t.Errorf("two nodes give %+v and %+v", usual, again)
	}
	for what, other := range map[string]*profile.World{
		"value": node1.For(1000).World(launched("app|b"), nil), "user": node1.For(1001).World(launched("app|a"), nil),
		"site": site("theirs").For(1000).World(launched("app|a"), nil),
	} {
		if other.Command == usual.Command || other.Filtered.Arguments == usual.Filtered.Arguments ||
			withhold.ShareKey(other.Filtered, usual.Filtered) != (what == "value") {
			t.Errorf("another %s gives %s, %+v", what, other.Command, other.Filtered)
		}
	}
	node1, node2 = site(""), site("")
	if node1.World(launched("app|a"), nil).Command == node2.World(launched("app|a"), nil).Command {
		t.Error("with no password, anyone can work the key out")
	}
}

func TestAnEarlierReleasesProfile(t *testing.T) {
	old := &profile.Profile{
		Worlds: []*profile.World{
			{Command: "python3 run.py --steps 4 --token hunter2"}, {Command: "python3 -c login( pin = 987654 )"},
			{Settings: profile.Settings{Environment: map[string]string{"UCX_PASS": "hunter2"}}},
		},
		Steps: []profile.Step{{Command: []string{"/bin/env", "/opt/bin/podman", "bash", "-c", "LD_PRELOAD=x.so ./app hunter2"}}},
	}
	before, _ := json.Marshal(old)
	filtered := keyed("k").Profile(old)
	text, _ := json.Marshal(filtered)
	if after, _ := json.Marshal(old); !bytes.Equal(before, after) || regexp.MustCompile(`hunter2|987654`).Match(text) {
		t.Errorf("%s became %s", after, text)
	}
	step := filtered.Steps[0]
	if withhold.Script(filtered.Worlds[0].Command) != "run.py" || !step.ReplacesPreload || step.Command[1] != "podman" {
		t.Errorf("the analysis needs more than %s", text)
	}
	if keyed("other").Profile(filtered) != filtered {
		t.Error("it was filtered twice")
	}
	half := &profile.Profile{Worlds: filtered.Worlds, Steps: old.Steps}
	for p, want := range map[*profile.Profile]bool{old: false, half: false, filtered: true} {
		figures, err := p.EncodeFigures()
		rig.Check(t, err)
		if profile.AreFiltered(figures) != want {
			t.Errorf("%+v is stored as filtered: %v", p, !want)
		}
	}
}

func TestTextsOfDifferentKeys(t *testing.T) {
	for want, pairs := range map[withhold.Likeness][][2]string{
		withhold.Same:    {{"-n 4", "-n 4"}},
		withhold.Unknown: {{"-p<withheld-12> 4", "-p<withheld-34> 4"}, {"<withheld>", "<withheld>"}, {"<withheld>", "in.dat"}},
		withhold.Different: {
			{"-n 4", "-n 5"}, {"<withheld>", "4"}, {"<withheld>", ""}, {"--a=<withheld>", "--b=<withheld>"}, {"<withheld> 4", "<withheld>"},
		},
	} {
		for _, texts := range pairs {
			if withhold.Compare(texts[0], texts[1]) != want || withhold.Compare(texts[1], texts[0]) != want {
				t.Errorf("%q: want %v", texts, want)
			}
		}
	}
}
