package findings

// The findings' ids.
const (
	Stalled          = "stalled"
	MissingRank      = "missing-rank"
	SharedCores      = "shared-cores"
	SlowNode         = "slow-node"
	RootBottleneck   = "root-bottleneck"
	SerialIO         = "serial-io"
	LoadImbalance    = "load-imbalance"
	SlowMPIIO        = "slow-mpi-io"
	UnexpectedQueue  = "unexpected-queue"
	TCPOnFabric      = "tcp-on-fabric"
	FabricErrors     = "fabric-errors"
	FabricCongestion = "fabric-congestion"
	TinyMessages     = "tiny-messages"
	PoorPlacement    = "poor-placement"
	BusyPolling      = "busy-polling"
	LateSender       = "late-sender"
	CollectiveWait   = "collective-wait"
	LargeTransfers   = "large-transfers"
	CostlyStartup    = "costly-startup"
	IdleCores        = "idle-cores"
)

// Titles gives each id the words that end "lost 30% to".
func Titles() map[string]string {
	return map[string]string{
		Stalled: "a hang in MPI", SharedCores: "ranks sharing cores", SlowNode: "a slow node", RootBottleneck: "a bottleneck at one rank",
		SerialIO: "I/O on a few ranks", LoadImbalance: "load imbalance", SlowMPIIO: "MPI file I/O", UnexpectedQueue: "a long queue of unexpected messages",
		TCPOnFabric: "TCP in place of the fast fabric", FabricErrors: "network errors", FabricCongestion: "network congestion",
		TinyMessages: "many tiny messages", PoorPlacement: "poor placement of ranks", BusyPolling: "busy polling", LateSender: "late senders",
		CollectiveWait: "waiting in collectives", CostlyStartup: "starting and ending MPI", IdleCores: "idle cores",
		MissingRank: "a rank that died or never came", LargeTransfers: "moving large amounts of data",
	}
}
