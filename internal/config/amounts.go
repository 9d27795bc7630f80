package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// size reads bytes. A unit is required, because a bare number could mean anything.
func size(target *int64, least int64) setter {
	return func(value any) error {
		s, _ := value.(string)
		match := regexp.MustCompile(`^(\d{1,6}(?:\.\d+)?) ?([KMGT])(I?)B?$`).FindStringSubmatch(strings.ToUpper(s))
		if match == nil {
			return fmt.Errorf(`must be a size in quotes and with its unit, such as "500MiB" or "20GB", not %#v`, value)
		}
		bytes, _ := strconv.ParseFloat(match[1], 64)
		step := 1024.0
		if match[3] == "" && strings.HasSuffix(match[0], "B") {
			step = 1000
		}
		for range strings.Index("KMGT", match[2]) + 1 {
			bytes *= step
		}
		if int64(bytes) < least {
			return fmt.Errorf("must be at least %dKiB", least>>10)
		}
		*target = int64(bytes)
		return nil
	}
}

func sizeOrZero(target *int64, most int64) setter {
	return func(value any) error {
		if value == int64(0) || value == "0" {
			value = "0K"
		}
		if err := size(target, 0)(value); err != nil || *target <= most {
			return err
		}
		return fmt.Errorf("must be at most %dMiB", most>>20)
	}
}

func count(target *int, most int64) setter {
	return func(value any) error {
		whole, ok := value.(int64)
		if !ok || whole < 0 || whole > most {
			return fmt.Errorf("must be a whole number from 0 to %d, without quotes, not %#v", most, value)
		}
		*target = int(whole)
		return nil
	}
}

func boolean(target *bool) setter {
	return func(value any) error {
		truth, ok := value.(bool)
		if !ok {
			return fmt.Errorf("must be true or false, without quotes, not %#v", value)
		}
		*target = truth
		return nil
	}
}
