package config

import "testing"

func TestSetChangesOneLine(t *testing.T) {
	for _, c := range []struct{ source, key, want string }{
		{"", "cluster", "cluster = \"a\\\"b\"\n"},
		{"[mail]\n#cluster = 1\n", "cluster", "cluster = \"a\\\"b\"\n[mail]\n#cluster = 1\n"},
		{"[server]\n#address = 1\n[database]\n# why\n#address = 2\n",
			"database.address", "[server]\n#address = 1\n[database]\n# why\naddress = \"a\\\"b\"\n"},
		{"[ mail ] # ours\r\n#smtp = 1\r\nsmtp_user = 2\r\n  smtp='#3' # why\r\n",
			"mail.smtp", "[ mail ] # ours\r\n#smtp = 1\r\nsmtp_user = 2\r\nsmtp = \"a\\\"b\" # why\r\n"},
		{"cluster = 1", "mail.smtp", "cluster = 1\n\n[mail]\nsmtp = \"a\\\"b\"\n"},
	} {
		if got, err := Set(c.source, c.key, `a"b`); got != c.want || err != nil {
			t.Errorf("%q became %q, %v", c.source, got, err)
		}
	}
}
