package findings

// SerialIO is a rank that reads or writes while the others wait.
const SerialIO = "serial-io"

// LoneIO is the evidence of SerialIO.
type LoneIO struct {
	Lag
	ExtraBytes float64
}

func serialIO(r *run) *diagnosis {
	if !r.isUneven() || r.fewAreIdle() || !r.laggard().isIO() {
		return nil
	}
	lost, lag := r.claimUnevenness()
	return r.diagnose(lost, LoneIO{lag, max(0, r.laggard().extraBytes)})
}
