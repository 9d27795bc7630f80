package symbols

import (
	"testing"

	"github.com/prometheus/procfs"
)

func TestEachTestReadsAFileOnce(t *testing.T) {
	self, err := procfs.Self()
	if err != nil {
		t.Fatal(err)
	}
	reads := 0
	answering := func(answer bool) func(binary) bool {
		return func(binary) bool { reads++; return answer }
	}
	first := process{self, nil, map[string]bool{}}
	next := process{self, first.newlyRead, map[string]bool{}}
	for _, p := range []process{first, first, next} {
		if !p.passes("exe", "yes", answering(true)) || p.passes("exe", "no", answering(false)) {
			t.Error("one test got another's result")
		}
	}
	if reads != 2 || len(next.newlyRead) > 0 {
		t.Errorf("two tests read the file %d times, and the next search adds %v", reads, next.newlyRead)
	}
}
