package symbols

import (
	"testing"
	"time"
)

func TestNoFileExistsOnAFileSystemThatDoesNotAnswer(t *testing.T) {
	stuck := NewHelper("/bin/sleep", "3600")
	if exist := stuck.Exist(t.Context(), []string{"/"}, time.Millisecond); len(exist) != 1 || exist["/"] {
		t.Error(exist)
	}
}
