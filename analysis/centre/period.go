package centre

import "time"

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
