package reason

// A comment names the arguments that a gap with the reason has. Codes are stored, so never change or reuse one.

// What kept the probe from a process's MPI calls.
var (
	StaticMPI         = unseenCalls("static_mpi") // Name
	UnknownMPI        = unseenCalls("unknown_mpi")
	NoRoomForCounters = unseenCalls("no_room_for_counters")
	OverQuota         = unseenCalls("over_quota")
	NoKeeper          = unseenCalls("no_keeper")
	CountersRefused   = unseenCalls("counters_refused") // Detail
	ProbeBypassed     = unseenCalls("probe_bypassed")   // Name
	ProbeNotLoaded    = unseenCalls("probe_not_loaded") // Name
	CallsPastProbe    = unseenCalls("calls_past_probe") // Name
	NeverStarted      = lostRanks("never_started")
)

// What ran out of sight, and may have used MPI.
var (
	Excluded           = unseenProgram("excluded")
	OwnRun             = unseenProgram("own_run")
	SwitchedOff        = unseenProgram("switched_off").About(LateSteps)
	StepOff            = unseenProgram("step_off")          // Step
	StepUnflagged      = unseenProgram("step_unflagged")    // Step
	MainStepUnflagged  = lostProgram("main_step_unflagged") // Step; no other step had MPI, so this one probably held the ranks
	PreloadReplaced    = unseenProgram("preload_replaced")  // Step
	ApptainerNotWanted = unseenProgram("apptainer_not_wanted").About(Container)
	ApptainerWritable  = unseenProgram("apptainer_writable").About(Container)
	ApptainerRefused   = unseenProgram("apptainer_refused").About(Container)
	ApptainerSilent    = unseenProgram("apptainer_silent").About(Container)
	OtherRuntime       = unseenProgram("other_runtime").About(Container)      // Name, if it is a known runtime
	RuntimeInCommand   = unseenProgram("runtime_in_command").About(Container) // Name
)

// Why ranks, or the end of their run, are missing.
var (
	OutOfMemory      = lostRanks("out_of_memory")     // Step, if it is known, and More steps
	StillRunning     = lostRanks("still_running")     // At and Ago, if there are snapshots
	NodeFellSilent   = lostRanks("node_fell_silent")  // Node, At
	NodesFellSilent  = lostRanks("nodes_fell_silent") // Count nodes, of which Node lists all but More; At
	NoNodeReported   = lostRanks("no_node_reported")
	StepUnreported   = lostRanks("step_unreported") // Step, Node; Count of Total nodes reported
	StoppedBeforeMPI = lostRanks("stopped_before_mpi")
	FailedWithoutMPI = slight("failed_without_mpi")
	NoMPI            = slight("no_mpi")
	RanksKilled      = lostRanks("ranks_killed")    // Name, Ranks; Count of Total ranks were inside the Call
	RanksAmbiguous   = lostRanks("ranks_ambiguous") // Name, Ranks, as have the next five
	RanksAwaited     = lostRanks("ranks_awaited")
	RanksUncounted   = lostRanks("ranks_uncounted")
	RanksUnreported  = lostRanks("ranks_unreported")
	RanksElsewhere   = unseenCalls("ranks_elsewhere")
	RanksUnexplained = unseenCalls("ranks_unexplained")
	RunUnfinished    = lostRanks("run_unfinished")
	ReadOnly         = lostRanks("read_only")        // Node
	ReadOnlyAfterEnd = slight("read_only_after_end") // Node; the job may have ended before the fault
	LaterPrograms    = lostRanks("later_programs")   // Node
	PartDamaged      = lostRanks("part_damaged")     // Node
	MergeFailed      = lostRanks("merge_failed")
)

// Why detail was dropped. Whoever drops it says what went, with About.
var (
	TooHeavy        = slight("too_heavy")
	SpoolFilling    = slight("spool_filling")
	NodeSentTooMuch = slight("node_sent_too_much")
	ServerFull      = slight("server_full")
	StoreFull       = slight("store_full")
	OverJobLimit    = slight("over_job_limit") // Bytes
)

// Which of a rank's tables filled up. Each has the program's Name, and some the table's size as Count.
var (
	ThreadsOverlap       = slight("threads_overlap")
	TooManyThreads       = slight("too_many_threads")
	TooManySites         = slight("too_many_sites")
	TooManyPeers         = slight("too_many_peers")
	TooManyComms         = slight("too_many_comms")
	TooManyModules       = slight("too_many_modules")
	TooManyStacks        = slight("too_many_stacks")
	TooManyRequests      = slight("too_many_requests")
	TooManyRegions       = slight("too_many_regions")
	TooManyRegionThreads = slight("too_many_region_threads")
	TooManySettings      = slight("too_many_settings")
)

// What lies outside the probe's sight, or cannot be told from what it saw.
var (
	EndEstimated      = slight("end_estimated")
	MostOfJob         = slight("most_of_job") // MPI programs ran for At of the job's Elapsed seconds
	NCCL              = slight("nccl")
	GPU               = slight("gpu")
	OpenMP            = slight("openmp")
	Paused            = slight("paused")
	PausesDiffer      = slight("pauses_differ")
	StopUnplaced      = slight("stop_unplaced")   // Name; Elapsed is the most that may be left in a rank's times
	StopsDiffer       = slight("stops_differ")    // Name, Elapsed
	StopInStartup     = slight("stop_in_startup") // Name
	SnapshotsDiffer   = slight("snapshots_differ")
	NoTimeline        = slight("no_timeline")
	KilledCounters    = slight("killed_counters")
	TooFewSamples     = slight("too_few_samples")
	EventOnSomeRanks  = slight("event_on_some_ranks") // Name
	SymbolsFailed     = slight("symbols_failed")      // Detail
	ModuleUnreadable  = slight("module_unreadable")   // Name, which is its path; Detail
	RegionUnmatched   = beside("region_unmatched")    // Name
	StepRecordDamaged = beside("step_record_damaged") // Step, Node
	NoIO              = beside("no_io")
	NoUsage           = beside("no_usage") // Name, which is a file of /proc
)

// Why samples are missing, or tell less than they might.
var (
	SamplesOff        = beside("samples_off").About(Samples)
	SamplingForbidden = beside("sampling_forbidden").About(Samples)
	SamplingRefused   = beside("sampling_refused").About(Samples) // Detail
	KernelUnsampled   = beside("kernel_unsampled").About(Samples)
	WaitsHidden       = beside("waits_hidden").About(Samples)
	ProcessHidden     = beside("process_hidden").About(Samples) // Name
	TooManyToSample   = beside("too_many_to_sample").About(Samples)
	CodeUnreadable    = beside("code_unreadable").About(Samples) // Name, which is its path; Detail
	PythonUnknown     = beside("python_unknown").About(Samples)  // Detail
	NodesUnsampled    = beside("nodes_unsampled").About(Samples) // Node; More
	SamplerStuck      = beside("sampler_stuck").About(Samples)   // Node
)

// Why processor counters are missing.
var (
	EventsOff            = beside("events_off")
	EventsOffBySite      = beside("events_off_by_site")
	EventsInUse          = beside("events_in_use") // Name of the library, if it is known
	EventsClosed         = beside("events_closed")
	EventsOfEarlyThreads = beside("events_of_early_threads")
	EventsOfOneThread    = beside("events_of_one_thread")
	EventIsRatio         = beside("event_is_ratio")      // Name
	EventNeverCounted    = beside("event_never_counted") // Name
)

// Why events could not be opened. Each is About AllEvents or HardwareEvents, or its Name lists Count events.
var (
	EventUnknown       = beside("event_unknown")
	TooManyEvents      = beside("too_many_events") // Total is the limit
	CountingForbidden  = beside("counting_forbidden")
	NoHardwareCounters = beside("no_hardware_counters")
	CountersBusy       = beside("counters_busy")
	NoFilesForCounters = beside("no_files_for_counters")
	CountingRefused    = beside("counting_refused") // Detail
	PAPIMissing        = beside("papi_missing")
	PAPIMisplaced      = beside("papi_misplaced")
	PAPIUnusable       = beside("papi_unusable")
	PAPIUnknownCPU     = beside("papi_unknown_cpu")
)

// Why MPI_T's variables are missing.
var (
	VariablesOff         = beside("variables_off")
	VariablesUnavailable = beside("variables_unavailable")
	VariableRefused      = beside("variable_refused") // Name
	OnlySessions         = beside("only_sessions")
	NoVariables          = beside("no_variables")
	NoQueues             = beside("no_queues")
	TooManyQueues        = beside("too_many_queues")
	TooManyVariables     = beside("too_many_variables") // Count is the limit
)

// Why a node's network counters are missing.
var (
	NoFabric          = beside("no_fabric").About(Fabric)
	NoEthernet        = beside("no_ethernet").About(Ethernet)
	NoRetransmits     = beside("no_retransmits").About(Retransmits)
	NetworkUnreadable = beside("network_unreadable")   // About one of those three; Detail
	NetworkWatchLate  = beside("network_watch_late")   // Node
	PortCountsNoBytes = beside("port_counts_no_bytes") // Name
	TransmitWaitFull  = beside("transmit_wait_full")
)

// Why a program's trace is missing or ends early. Each has the program's Name.
var (
	TraceOffBySite       = beside("trace_off_by_site").About(Trace)
	TraceNoFile          = beside("trace_no_file").About(Trace)
	TraceRefused         = beside("trace_refused").About(Trace)  // Detail
	TraceAtLimit         = beside("trace_at_limit").About(Trace) // Bytes
	TraceAtShare         = beside("trace_at_share").About(Trace) // Bytes
	TraceOverQuota       = beside("trace_over_quota").About(Trace)
	TraceNoKeeper        = beside("trace_no_keeper").About(Trace)
	TraceNoRoom          = beside("trace_no_room").About(Trace)
	TraceThreadsOverlap  = beside("trace_threads_overlap").About(Trace)
	TraceCallFailed      = beside("trace_call_failed").About(Trace)
	TraceMatchUnknown    = beside("trace_match_unknown").About(Trace)
	TraceTooManyRequests = beside("trace_too_many_requests").About(Trace) // Count is the limit
	TraceIgnoresPauses   = beside("trace_ignores_pauses").About(Trace)
)

// Why traces were not kept, or not replayed.
var (
	TracesOverLimit   = beside("traces_over_limit").About(Trace)
	TracesDidNotFit   = beside("traces_did_not_fit").About(Trace) // Bytes, Detail
	TracesDamaged     = beside("traces_damaged").About(Trace)
	ReplayInterrupted = beside("replay_interrupted").About(Trace) // Name is the folder, quoted for a shell
	ReplayGivenUp     = beside("replay_given_up").About(Trace)
	ReplayFailed      = beside("replay_failed").About(Trace) // Name, Failure
	ReplayAwaited     = beside("replay_awaited").About(Trace)
	TraceMissing      = beside("trace_missing").About(Trace)
)
