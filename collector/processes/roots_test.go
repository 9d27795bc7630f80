package processes

import "testing"

func TestAStepIsKnownByItsTitle(t *testing.T) {
	for title, want := range map[string]bool{
		"slurmstepd: [12.1]": true, "slurmstepd: [12.1+0]": true, "slurmstepd: [12.1 stepmgr]": true,
		"slurmstepd: [12.10]": false, "slurmstepd: [112.1]": false, "slurmstepd: [12.batch]": false, "/usr/sbin/slurmstepd infinity": false,
	} {
		if isTitleOf(title, 12, "1") != want {
			t.Errorf("%s: want %v", title, want)
		}
	}
}
