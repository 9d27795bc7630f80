package local

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/saved"
	"commprof/profile/trace"
	"commprof/test/synthetic"
)

func TestAnInterruptedReplayCostsNeitherTraceNorReport(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	o, log := outputTo(t.TempDir()), &strings.Builder{}
	p := &profile.Profile{Worlds: []*profile.World{synthetic.Traced([]trace.Event{synthetic.Finalize(time.Second)})}}
	if err := o.write(interrupted, p, Request{Command: []string{"app"}, Settings: &config.Config{}, Log: log}); err != nil {
		t.Fatal(err)
	}
	if page, err := os.ReadFile(filepath.Join(o.folder, "report.html")); err != nil ||
		!strings.Contains(string(page), "Its replay was interrupted") {
		t.Errorf("%v\n%s", err, log)
	}
	if kept, err := saved.Load(o.folder); err != nil || kept.TraceBytes() == 0 || len(kept.Gaps) > 0 {
		t.Errorf("%+v, %v", kept, err)
	}
}
