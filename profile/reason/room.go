package reason

// What the job's keeper did not give memory for, besides OverQuota.
var (
	NoKeeper       = unseenCalls("no_keeper")
	TraceOverQuota = beside("trace_over_quota").About(Trace)
	TraceNoKeeper  = beside("trace_no_keeper").About(Trace)
)
