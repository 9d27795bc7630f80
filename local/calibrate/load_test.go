package calibrate

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAModelSavedAsUTF16IsFoundAndNamed(t *testing.T) {
	content := []byte{0xff, 0xfe}
	for _, letter := range "[node]\r\nlatency = '2 µs'\r\nbandwidth = '1GB/s'\r\n" {
		content = append(content, byte(letter), byte(letter>>8))
	}
	path := filepath.Join(t.TempDir(), "mine.toml")
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	if model, err := Find(path); err != nil || model.Name != "mine.toml" || model.Node.OneWay(0) != 2*time.Microsecond {
		t.Errorf("%+v, %v", model, err)
	}
}
