package document

import "testing"

func TestPlain(t *testing.T) {
	for _, pair := range [][2]string{
		{Plain(" a\r\n\tb\x1b[2J\xff\u202e", 20), "a b\ufffd[2J\ufffd\ufffd"}, {Plain("éééééééé", 6), "ééé..."},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
