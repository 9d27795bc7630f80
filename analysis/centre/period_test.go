package centre

import (
	"strings"
	"testing"
	"time"
)

func TestPeriodsAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2026, 3, 31, 10, 0, 0, 0, time.UTC)
	for want, inputs := range map[string][][2]string{
		"2026-03-02 2026-03-31": {{"", ""}, {"", "2030"}, {"30d", "today"}},
		"2026-03-01 2026-03-31": {
			{"2026-03-01", ""}, {" 2026/3/1 ", ""}, {"20260301", ""}, {"1 March 2026", ""}, {"Mar 1, 2026", ""}, {"01-Mar-2026", ""},
			{"2026-03", "2026-03"}, {"march 2026", ""}, {"2026-03-01T00:00:00Z", ""}, {"30 days ago", ""}, {"1mo", ""},
		},
		"2026-03-25 2026-03-31": {{"7d", ""}, {"1W", ""}, {"last week", ""}, {"last 7 days", ""}},
		"2026-03-24 2026-03-31": {{"a week ago", ""}, {"now-7days", ""}, {"-7d", ""}},
		"2026-03-18 2026-03-24": {{"14d", "7d"}},
		"2026-03-31 2026-03-31": {{"1d", ""}, {"0d", ""}, {"today", ""}},
		"2026-02-28 2026-03-31": {{"1 month ago", ""}},
		"2026-03-30 2026-03-30": {{"yesterday", "Yesterday"}, {"24h", "1d"}},
		"2025-01-01 2025-12-31": {{"2025", "2025"}},
		"2026-01-30 2026-02-28": {{"", "2026-02"}},
	} {
		for _, input := range inputs {
			period, err := ParsePeriod(input[0], input[1], now)
			if got := period.From.Format(time.DateOnly) + " " + period.Last().Format(time.DateOnly); got != want || err != nil {
				t.Errorf("%q gave %s, %v; want %s", input, got, err, want)
			}
		}
	}
	if _, err := ParsePeriod("2025", "last month", now); err == nil || !strings.Contains(err.Error(), "its start or its end") {
		t.Errorf("until last month gave %v", err)
	}
	for since, want := range map[string]string{
		"01/02/2026": "either way round", "1.2.26": "either way round",
		"2026-02-30": "no such date", "2026-13": "no such date", "3m": "3mo",
		"7": "7d", "2026-03-01 08:00": "whole days", "2027": "future", "soon": "give a date", "mon": "give a date", "1.5d": "give a date",
		"99999y": "before 1970", "2026-03-20": "after --until", "2026-02-01; DROP": "give a date",
	} {
		if _, err := ParsePeriod(since, "2026-03-10", now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", since, err, want)
		}
	}
}
