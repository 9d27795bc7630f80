package slurm

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestNodesThatCannotReportAreNotUp(t *testing.T) {
	got := parseNodes("a|a.x|22.05.8|idle|::1\na|a.x|22.05.8|idle|::1\nb|b|24.11.5|drain|b\nc|c|N/A|down*|c\n" +
		"d|d|24.11.5|idle~|d\ne|e|24.11.5|mix*|e\n")
	if fmt.Sprint(got) != "[{a a.x ::1 22.05 true} {b b b 24.11 true} {c c c  false} {d d d 24.11 false} {e e e 24.11 false}]" {
		t.Error(got)
	}
}

func TestPlugstackFollowsIncludes(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"slurm.conf": "plugstackconfig=list # ours\n", "list": "# optional /off.so\ninclude *.part\ninclude /nowhere/*\nrequired\t/b.so",
		"a.part": "optional /a.so config=/c # why\n", "loop": "include loop\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("SLURM_CONF", filepath.Join(folder, "slurm.conf"))
	got, err := ReadPlugstack(LocalPlugstack())
	if want := fmt.Sprintf("[{%s/a.part /a.so false [config=/c]} {%[1]s/list /b.so true []}]",
		folder); fmt.Sprint(got) != want || err != nil {
		t.Error(got, err)
	}
	if _, err := ReadPlugstack(filepath.Join(folder, "loop")); err == nil {
		t.Error("a loop was accepted")
	}
}
