package centre

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is the unit of every period. Days are those of UTC, and a job belongs to the one on which it ended.
const Day = 24 * time.Hour

// DayOf returns the midnight at or before a time.
func DayOf(at time.Time) time.Time { return at.UTC().Truncate(Day) }

// Period is whole days.
type Period struct {
	From   time.Time `json:"from"`
	Before time.Time `json:"before"`
}

// Days counts them.
func (p Period) Days() int { return int((p.Before.Unix() - p.From.Unix()) / int64(Day.Seconds())) }

// Last returns the midnight that starts the last day.
func (p Period) Last() time.Time { return p.Before.Add(-Day) }

const defaultDays = 30

// ParsePeriod reads the first and last day as people type them. Either may be empty.
func ParsePeriod(since, until string, now time.Time) (Period, error) {
	today := DayOf(now)
	period := Period{Before: today.Add(Day)}
	if strings.TrimSpace(until) != "" {
		last, err := parseDays(until, now, false)
		if err != nil {
			return Period{}, fmt.Errorf("--until %q: %w", until, err)
		}
		if last.Before.Before(period.Before) {
			period.Before = last.Before
		}
	}
	period.From = period.Before.Add(-defaultDays * Day)
	if strings.TrimSpace(since) != "" {
		first, err := parseDays(since, now, true)
		if err != nil {
			return Period{}, fmt.Errorf("--since %q: %w", since, err)
		}
		if period.From = first.From; period.From.After(today) {
			return Period{}, fmt.Errorf("--since %q: that is in the future; in UTC it is now %s", since, today.Format(time.DateOnly))
		}
	}
	if !period.From.Before(period.Before) {
		return Period{}, fmt.Errorf("--since is %s, which is after --until, %s",
			period.From.Format(time.DateOnly), period.Last().Format(time.DateOnly))
	}
	return period, nil
}

// parseDays returns the day, month or year that a text names. A span names the day that long ago, but as a period's
// first day it is a length that includes today, unless it says "ago" or has a minus.
func parseDays(text string, now time.Time, isFirst bool) (Period, error) {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	if period, ok := parseDate(text); ok {
		return period, nil
	}
	switch text {
	case "today", "now":
		text = "-0d"
	case "yesterday":
		text = "-1d"
	}
	span := regexp.MustCompile(`^(?:now ?-|-|last |past )? ?(\d{1,5}|an? )? ?([a-z]+)(?: ago)?$`).FindStringSubmatch(text)
	switch {
	case span != nil && !isFirst && (strings.HasPrefix(text, "last ") || strings.HasPrefix(text, "past ")):
		return Period{}, errors.New(`that could mean its start or its end; give a date, a month (2026-03), or a day such as "1 month ago"`)
	case span != nil:
		return parseSpan(span[1], span[2], now, isFirst && !strings.Contains(text, "-") && !strings.HasSuffix(text, " ago"))
	case regexp.MustCompile(`^\d\d?[./-]\d\d?([./-]\d{2,4})?$`).MatchString(text):
		return Period{}, errors.New("the day and the month could be either way round; write the year first, as in 2026-03-01")
	case regexp.MustCompile(`\d:\d\d`).MatchString(text):
		return Period{}, errors.New("a summary covers whole days in UTC; leave the time out")
	case regexp.MustCompile(`^\d{4}[./-]\d\d?([./-]\d\d?)?$`).MatchString(text):
		return Period{}, errors.New("there is no such date; the order is year, month, day")
	case regexp.MustCompile(`^\d{1,3}$`).MatchString(text):
		return Period{}, fmt.Errorf("add a unit, as in %[1]sd or %[1]sw", text)
	default:
		return Period{}, errors.New(acceptedForms)
	}
}

const acceptedForms = "give a date (2026-03-01, 1 March 2026), a month (2026-03), " +
	"a year, today, yesterday, or a span (7d, 2 weeks, 3 months)"

func parseDate(text string) (Period, bool) {
	text = regexp.MustCompile(`[t ]00:00(:00)?z?$`).ReplaceAllString(text, "")
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,./-", r) }), " ")
	for _, form := range []struct {
		layouts             string
		years, months, days int
	}{
		{"2006 1 2|20060102|2 Jan 2006|2 January 2006|Jan 2 2006|January 2 2006", 0, 0, 1},
		{"2006 1|Jan 2006|January 2006", 0, 1, 0},
		{"2006", 1, 0, 0},
	} {
		for layout := range strings.SplitSeq(form.layouts, "|") {
			if from, err := time.Parse(layout, text); err == nil && from.Year() >= 1970 {
				return Period{from, from.AddDate(form.years, form.months, form.days)}, true
			}
		}
	}
	return Period{}, false
}

func parseSpan(number, unit string, now time.Time, isLength bool) (Period, error) {
	count, err := strconv.Atoi(number)
	if err != nil {
		count = 1 // "last week", "a month ago"
	}
	at := now.UTC()
	switch strings.TrimSuffix(unit, "s") {
	case "h", "hr", "hour":
		at, isLength = at.Add(-time.Duration(count)*time.Hour), false // every day that those hours touch
	case "d", "day":
		at = at.AddDate(0, 0, -count)
	case "w", "wk", "week":
		at = at.AddDate(0, 0, -7*count)
	case "mo", "mon", "month":
		at = monthsBefore(at, count)
	case "y", "yr", "year":
		at = monthsBefore(at, 12*count)
	case "m":
		return Period{}, fmt.Errorf("m could be minutes or months; write %dmo for months. The least period is a day", count)
	default:
		return Period{}, errors.New(acceptedForms)
	}
	if number == "" && len(unit) < 3 || number == "" && unit == "mon" {
		return Period{}, errors.New(acceptedForms)
	}
	if isLength && count > 0 {
		at = at.Add(Day)
	}
	if at.Year() < 1970 {
		return Period{}, errors.New("that is before 1970")
	}
	return Period{DayOf(at), DayOf(at).Add(Day)}, nil
}

// monthsBefore stops at the end of a shorter month, where AddDate would run on into the next.
func monthsBefore(at time.Time, months int) time.Time {
	earlier := at.AddDate(0, -months, 0)
	if earlier.Day() != at.Day() {
		return earlier.AddDate(0, 0, -earlier.Day())
	}
	return earlier
}
