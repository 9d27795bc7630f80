package prediction

import (
	"errors"
	"fmt"

	"commprof/analysis/machine"
	"commprof/analysis/predict"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/report/view/reasons"
)

// JSON is a prediction as programs read it: the analysis's figures, with its caveats put into words.
type JSON struct {
	*predict.Prediction
	NoBaseline   string        `json:"no_baseline,omitempty"`
	NoTrace      string        `json:"no_trace,omitempty"`
	Alternatives []Alternative `json:"alternatives,omitempty"`
	Notes        []string      `json:"notes"`
}

// Alternative is another network, by name.
type Alternative struct {
	Name      string  `json:"name"`
	Preset    bool    `json:"preset"`
	Predicted float64 `json:"predicted_seconds"`
}

// Of words a prediction. The caller's notes follow its own.
func Of(p *predict.Prediction, notes ...string) *JSON {
	j := &JSON{Prediction: p, NoTrace: reasons.ReplayFailure(p.NoTrace), Notes: append(notesOn(p.Caveats), notes...)}
	level := machine.LevelNames()[p.Lacking]
	j.NoBaseline = map[predict.NoBaseline]string{
		predict.NoCalibration: "the machine that the job ran on has no calibration",
		predict.CalibrationLacksLevel: fmt.Sprintf("the calibration does not fit the job: it has no [%s] section, for messages %s",
			level, Where(level)),
		predict.TraceDropped: "the trace is no longer kept, and this is the replay that was made when the job ended",
		predict.OnlyABound:   "a bound is not a replay",
	}[p.NoBaseline]
	for _, other := range p.Alternatives {
		names := [...]string{
			predict.HalfLatency: "half the latency", predict.TwiceBandwidth: "twice the bandwidth", predict.ToPreset: other.Preset,
		}
		j.Alternatives = append(j.Alternatives, Alternative{names[other.Change], other.Change == predict.ToPreset, other.Predicted})
	}
	return j
}

func notesOn(c predict.Caveats) []string {
	notes := []string{}
	note := func(applies bool, format string, values ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, values...))
		}
	}
	note(c.Split, "The job ran on one node, so its ranks are split over 2 to use the network. Choose otherwise with --ranks-per-node N.")
	note(c.EagerLimit > 0, "The program counts on MPI to buffer its sends, and would deadlock under the model's eager limit. "+
		"The replay raised that to %s.", words.Bytes(c.EagerLimit))
	note(c.NetworkUnused, "All ranks are on one node, so the model's network between nodes is not used. "+
		"Spread them with --ranks-per-node N.")
	note(c.Libraries[0] != "", "The calibration is of %s, and the job used %s.", c.Libraries[0], c.Libraries[1])
	note(c.QueuedShare > 0, "A rank waited for a core for %s of its time. "+
		"Within MPI that counts as the network's time, and outside MPI as compute.", words.Percent(c.QueuedShare))
	note(c.Unfinished, "The program did not reach MPI_Finalize, so this is about the part that ran.")
	note(c.NCCL, "NCCL's messages are not seen, and count as compute.")
	return notes
}

// Explained words a replay's failure, and leaves any other error as it is.
func Explained(err error) error {
	if failure, ok := errors.AsType[*trace.Failure](err); ok {
		return errors.New(reasons.ReplayFailure(profile.ReplayFailure(*failure)))
	}
	return err
}

// Where words a level's name.
func Where(level string) string {
	return map[string]string{"node": "within a node", "cluster": "between nodes", "wan": "between clusters"}[level]
}
