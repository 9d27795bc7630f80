package profile

import (
	"strings"
	"time"
)

// RegionSeparator joins the names of nested regions into a path. No name holds it.
const RegionSeparator = "/"

// Visit is what one rank did in a region, less the regions within it. Its calls are in the cells.
type Visit struct {
	Region string        `json:"region"`
	Count  uint64        `json:"count"`
	Time   time.Duration `json:"ns"`
	MPI    time.Duration `json:"mpi_ns"`
	Peers  []Peer        `json:"peers,omitempty"`
}

// RegionEvent is an estimate of an event's count in a region, less the regions within it, over all ranks.
type RegionEvent struct {
	Region string  `json:"region"`
	Name   string  `json:"name"`
	Total  float64 `json:"total"`
}

// Within reports whether a region is the outer one, or lies inside it.
func Within(region, outer string) bool {
	rest, found := strings.CutPrefix(region, outer)
	return found && (rest == "" || strings.HasPrefix(rest, RegionSeparator))
}
