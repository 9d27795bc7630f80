package tune

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheEndOfALogIsQuotedSafely(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.log")
	for content, want := range map[string]string{
		logMark + "srun ./app\n\n":               "",
		logMark + "./app\na\r\n\n\x1b[2J\u202eb": ", and ends:\n  a\n  \ufffd[2J\ufffdb",
		strings.Repeat("x\n", 5000):              ", and ends:" + strings.Repeat("\n  x", 12),
	} {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := lastLines(path); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
