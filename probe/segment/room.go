package segment

// How a rank gets memory for its files in a Slurm job. `make generate` gives this file to the probe.

// It asks the job's keeper through this socket beside them, in one message: "BYTES NAME".
const (
	KeeperSocket   = "keeper.socket"
	KeeperPatience = 5 // seconds
)

// The keeper's answer is one of these bytes.
const (
	RoomGranted = iota
	RoomFull
	RoomOverQuota
	RoomNoKeeper // also stands for no answer
)

// The markers of a rank that was refused. SuffixNoSpace is that for RoomFull.
const (
	SuffixOverQuota = ".over-quota"
	SuffixNoKeeper  = ".no-keeper"
)
