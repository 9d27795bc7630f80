package config

// Retention says how long, and how much, the store keeps. No days means for ever.
type Retention struct {
	ProfileDays, SummaryDays float64
	JobLimit, StoreLimit     int64

	TraceDays       float64
	TraceStoreLimit int64
}

func (c *Config) upkeepSettings() map[string]setter {
	const century = 36500
	return map[string]setter{
		"retention.profile_days":       number(&c.Retention.ProfileDays, 0, century),
		"retention.summary_days":       number(&c.Retention.SummaryDays, 0, century),
		"retention.job_limit":          size(&c.Retention.JobLimit, 1<<10),
		"retention.store_limit":        size(&c.Retention.StoreLimit, 1<<10),
		"retention.trace_days":         number(&c.Retention.TraceDays, 0, century),
		"retention.trace_store_limit":  size(&c.Retention.TraceStoreLimit, 1<<10),
		"policy.pilot":                 boolean(&c.Policy.Pilot),
		"policy.mails_per_day":         count(&c.Policy.MailsPerDay, 1e6),
		"policy.least_lost_core_hours": number(&c.Policy.LeastLostCoreHours, 0, 1e9),
	}
}
