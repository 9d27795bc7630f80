package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Set gives a key, such as "mail.smtp", a value in a file's text, and keeps all else as it is. It takes
// the place of the key's line, or else of its commented default.
func Set(source, key string, value any) (string, error) {
	section, name, nested := strings.Cut(key, ".")
	if !nested {
		section, name = "", key
	}
	encoded, err := toml.Marshal(map[string]any{name: value})
	if err != nil {
		return "", err
	}
	setting, ending := strings.TrimSpace(string(encoded)), "\n"
	if strings.Contains(source, "\r\n") {
		ending = "\r\n"
	}
	if source != "" && !strings.HasSuffix(source, "\n") {
		source += ending
	}
	lines := slices.Collect(strings.Lines(source))
	from, to, found := sectionOf(lines, section)
	if !found {
		return source + ending + "[" + section + "]" + ending + setting + ending, nil
	}
	for _, start := range []string{`^\s*`, `^#`} {
		old := regexp.MustCompile(start + name + `\s*=[ \t]*("(\\.|[^"])*"|'[^']*'|[^\s#]*)`)
		if at := slices.IndexFunc(lines[from:to], old.MatchString); at >= 0 {
			lines[from+at] = old.ReplaceAllLiteralString(lines[from+at], setting)
			return strings.Join(lines, ""), nil
		}
	}
	return strings.Join(slices.Insert(lines, from, setting+ending), ""), nil
}

// sectionOf returns the lines below a section's heading. Those above the first heading have no name.
func sectionOf(lines []string, section string) (from, to int, found bool) {
	heading := regexp.MustCompile(`^\s*\[\s*([\w.]+)\s*\]`)
	found = section == ""
	for at, line := range lines {
		if match := heading.FindStringSubmatch(line); match != nil && found {
			return from, at, true
		} else if match != nil && match[1] == section {
			from, found = at+1, true
		}
	}
	return from, len(lines), found
}
