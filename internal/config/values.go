package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/mail"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/internal/tomlfile"
	"commprof/internal/units"
)

type setter = tomlfile.Setter

// check says what is wrong with a string, in words that follow it.
type check func(value string) error

func (valid check) parse(value any) (string, error) {
	s, err := tomlfile.Text(value)
	if err != nil {
		return "", err
	}
	if err := valid(s); err != nil {
		return "", fmt.Errorf("%q %w", s, err)
	}
	return s, nil
}

func text(target *string, valid check) setter { return tomlfile.To(target, valid.parse) }
func list(target *[]string, valid check) setter {
	return tomlfile.To(target, tomlfile.ListOf(valid.parse))
}
func count(target *int, most int64) setter { return tomlfile.To(target, tomlfile.Whole(0, most)) }
func boolean(target *bool) setter {
	return tomlfile.To(target, tomlfile.As[bool]("true or false, without quotes"))
}

func number(target *float64, least, most float64) setter {
	return tomlfile.To(target, tomlfile.Number(least, most))
}

func duration(target *time.Duration, least time.Duration) setter {
	return tomlfile.To(target, func(value any) (time.Duration, error) {
		s, _ := value.(string)
		parsed, err := time.ParseDuration(s)
		if err != nil {
			return 0, fmt.Errorf(`must be a time in quotes and with its unit, such as "90s" or "2m", not %s`, tomlfile.Shown(value))
		}
		return parsed, unless(parsed >= least, "must be at least "+least.String())
	})
}

func size(target *int64, least int64) setter      { return sizeWithin(target, least, math.MaxInt64) }
func sizeOrZero(target *int64, most int64) setter { return sizeWithin(target, 0, most) }

// sizeWithin requires a unit, because a bare number could mean anything. No setting is in bits, so case does not matter.
func sizeWithin(target *int64, least, most int64) setter {
	return tomlfile.To(target, tomlfile.WithUnit(func(given string) (int64, error) {
		upper := strings.ToUpper(given)
		bytes, err := units.ParseSize(upper)
		switch {
		case err != nil || bytes > 0 && !strings.ContainsAny(upper, "KMGTB"):
			return 0, fmt.Errorf(`must be a size in quotes and with its unit, such as "500MiB" or "20GB", not %q`, given)
		case int64(bytes) < least:
			return 0, errors.New("must be at least " + units.FormatSize(uint64(least)))
		}
		return int64(bytes), unless(int64(bytes) <= most, "must be at most "+units.FormatSize(uint64(most)))
	}))
}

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
