package machine

import "math/bits"

// Collective is what an operation does at one level: a fan-in, then a fan-out.
type Collective struct{ In, Out Fan }

// Fan is a number of steps, each of which takes a message's time. Its zero value takes none.
type Fan struct {
	Steps Steps
	Size  SizeRule
}

// Steps says how a fan's steps grow with its end points.
type Steps string

// For n end points: 0, 1, n - 1, and log2 n rounded up.
const (
	NoSteps     Steps = ""
	Constant    Steps = "constant"
	Linear      Steps = "linear"
	Logarithmic Steps = "log"
)

// SizeRule gives a step's bytes from the most that any member sent and received.
type SizeRule string

// The last two start from Max.
const (
	Sent     SizeRule = "sent"
	Received SizeRule = "received"
	Min      SizeRule = "min"
	Max      SizeRule = "max"
	Mean     SizeRule = "mean"
	TwiceMax SizeRule = "2max"
	Sum      SizeRule = "sum"
	Split    SizeRule = "split" // the other end points' parts of it, divided among the steps
	Pairs    SizeRule = "pairs" // what one end point's ranks have for another's, if each has as much for every member
)

// EveryCollective is the key of Level.Collectives for operations that have none of their own.
const EveryCollective = "default"

// Collective gives an operation's fans. Without an entry they follow the algorithms that MPI libraries mostly choose.
func (l *Level) Collective(operation string) Collective {
	for _, key := range []string{operation, EveryCollective} {
		if given, ok := l.Collectives[key]; ok {
			return given
		}
	}
	switch operation {
	case "bcast":
		return Collective{Out: Fan{Logarithmic, Max}}
	case "scatter", "scatterv":
		return Collective{Out: Fan{Logarithmic, Split}}
	case "gather", "gatherv", "allgather", "allgatherv", "reduce_scatter", "reduce_scatter_block":
		return Collective{In: Fan{Logarithmic, Split}}
	case "alltoall", "alltoallv", "alltoallw":
		return Collective{In: Fan{Linear, Pairs}}
	case "create":
		return Collective{In: Fan{Logarithmic, Max}, Out: Fan{Logarithmic, Max}}
	}
	return Collective{In: Fan{Logarithmic, Max}}
}

// Count gives the steps among so many end points. Too few buses make a round of a tree take several.
func (s Steps) Count(ends, buses int) int {
	switch {
	case ends < 2 || s == NoSteps:
		return 0
	case s == Constant:
		return 1
	case s == Linear:
		return ends - 1
	case buses == 0:
		return bits.Len(uint(ends - 1))
	}
	steps := 0
	for reach := 1; reach < ends; reach *= 2 {
		messages := (ends + reach - 1) / (2 * reach)
		steps += (messages + buses - 1) / buses
	}
	return steps
}

// Bytes gives a step's size among so many end points, for a communicator with so many members, and so many of them at one end point.
func (f Fan) Bytes(sent, received float64, ends, members, together int) float64 {
	most := max(sent, received)
	switch f.Size {
	case Sent:
		return sent
	case Received:
		return received
	case Min:
		return min(sent, received)
	case Mean:
		return (sent + received) / 2
	case TwiceMax:
		return 2 * most
	case Sum:
		return sent + received
	case Split:
		return most * float64(ends-1) / float64(ends*max(1, f.Steps.Count(ends, 0)))
	case Pairs:
		return most * float64(together) * float64(min(together, members-together)) / float64(members)
	}
	return most
}
