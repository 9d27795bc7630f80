package config

import (
	"errors"
	"fmt"
	"net"
	"net/mail"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// check says what is wrong with a string, in words that follow it.
type check func(value string) error

func text(target *string, valid check) setter {
	return func(value any) error {
		s, ok := value.(string)
		if !ok {
			return fmt.Errorf("must be text in quotes, not %v", value)
		}
		if err := valid(s); err != nil {
			return fmt.Errorf("%q %w", s, err)
		}
		*target = s
		return nil
	}
}

func list(target *[]string, valid check) setter {
	return func(value any) error {
		items, ok := value.([]any)
		if !ok {
			return errors.New(`must be a list, such as ["one", "two"]`)
		}
		*target = make([]string, len(items))
		for i, item := range items {
			if err := text(&(*target)[i], valid)(item); err != nil {
				return err
			}
		}
		return nil
	}
}

func duration(target *time.Duration, least time.Duration) setter {
	return func(value any) error {
		s, _ := value.(string)
		parsed, err := time.ParseDuration(s)
		if err != nil {
			return fmt.Errorf(`must be a time in quotes and with its unit, such as "90s" or "2m", not %#v`, value)
		}
		if parsed < least {
			return fmt.Errorf("must be at least %v", least)
		}
		*target = parsed
		return nil
	}
}

func number(target *float64, least, most float64) setter {
	return func(value any) error {
		parsed, ok := value.(float64)
		if whole, isWhole := value.(int64); isWhole {
			parsed, ok = float64(whole), true
		}
		if inRange := parsed >= least && parsed <= most; !ok || !inRange {
			return fmt.Errorf("must be a number from %v to %.0f, without quotes, not %#v", least, most, value)
		}
		*target = parsed
		return nil
	}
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
	return unless(filepath.IsAbs(value) && value == strings.TrimSpace(value), "must be a path that starts with / and does not end in a space")
}

func listenAddress(value string) error {
	host, port, err := net.SplitHostPort(value)
	number, _ := strconv.Atoi(port)
	return unless(err == nil && number > 0 && number < 1<<16 && matches(`^[\w.:%-]*$`, host), "must be HOST:PORT, with a port from 1 to 65535")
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
