package config

import (
	"errors"
	"net"
	"net/mail"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func orEmpty(valid check) check {
	return func(value string) error {
		if value == "" {
			return nil
		}
		return valid(value)
	}
}

func oneOf(choices ...string) check {
	return func(value string) error {
		return unless(slices.Contains(choices, value), "must be one of "+strings.Join(choices, ", "))
	}
}

func unless(fine bool, complaint string) error {
	if fine {
		return nil
	}
	return errors.New(complaint)
}

func matches(pattern, value string) bool { return regexp.MustCompile(pattern).MatchString(value) }

func identifier(value string) error {
	return unless(matches(`^\w[\w.-]{0,63}$`, value), "must be 1 to 64 letters, digits, dots, dashes or underscores")
}

func publicKey(value string) error {
	return unless(matches(`^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$`, value), "must be the 44 characters that `commprof setup` wrote")
}

func domain(value string) error {
	return unless(matches(`^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$`, value), `must be a domain, such as "example.org"`)
}

func programPattern(value string) error {
	return unless(matches(`^[^/:\s]+$`, value), "must be a program's name or a shell pattern, with no slash, colon or space")
}

func partitionPattern(value string) error {
	_, err := filepath.Match(value, "")
	return unless(err == nil && matches(`^[^/,\s]+$`, value), "must be one partition's name or a shell pattern, with no comma or space")
}

func allowListEntry(value string) error {
	_, err := filepath.Match(value, "")
	return unless(err == nil && matches(`^[\w*?.:\[\]-]{1,100}( [\w@*?.:-]{1,60}){0,2}$`, value),
		"must be a variable's name or a shell pattern, and then at most two conditions, each after one space")
}

func webAddress(value string) error {
	return unless(matches(`^https?://[^\s/]+\S*$`, value), "must be a web address that starts with https:// or http://, with no space")
}

func absolutePath(value string) error {
	return unless(filepath.IsAbs(value) && value == strings.TrimSpace(value),
		"must be a path that starts with / and does not end in a space")
}

func listenAddress(value string) error {
	host, port, err := net.SplitHostPort(value)
	number, _ := strconv.Atoi(port)
	return unless(err == nil && number > 0 && number < 1<<16 && matches(`^[\w.:%-]*$`, host),
		"must be HOST:PORT, with a port from 1 to 65535")
}

func hostPort(value string) error {
	if strings.HasPrefix(value, ":") {
		return errors.New("must be HOST:PORT, and has no host")
	}
	return listenAddress(value)
}

func socketOrHostPort(value string) error {
	return unless(absolutePath(value) == nil || hostPort(value) == nil, "must be HOST:PORT or the path of a socket")
}

func sender(value string) error {
	_, err := mail.ParseAddress(value)
	return unless(err == nil || identifier(value) == nil, `must be an address, such as "HPC Centre <hpc@example.org>", or a user's name`)
}

func domainPattern(value string) error {
	return unless(domain(strings.TrimPrefix(value, "*.")) == nil,
		`must be one domain, such as "example.org", or "*.example.org" for those below it`)
}

func accountName(value string) error {
	return unless(matches(`^[^\s,:@%*][^,:*]*$`, value) && value == strings.TrimSpace(value),
		"must be one name or numeric id, with no comma or pattern, and no @ or % before it")
}

func applicationPattern(value string) error {
	_, err := path.Match(value, "")
	return unless(err == nil && matches(`^(/[^,]*[^,\s]|[^/,\s]+)$`, value),
		"must be one shell pattern: for a program's or script's name, or for a path that starts with /")
}

func accountPattern(value string) error {
	return unless(partitionPattern(value) == nil, "must be one account's name or a shell pattern, with no comma or space")
}
