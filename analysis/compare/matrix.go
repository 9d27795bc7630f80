package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"commprof/analysis/summary"
	"commprof/profile"
)

// Edge is the traffic from one rank to another in both jobs.
type Edge struct {
	From int `json:"from"`
	To   int `json:"to"`
	Pair[summary.Traffic]
}

// MoreBytes is B's less A's.
func (e Edge) MoreBytes() float64 { return float64(e.B.Bytes) - float64(e.A.Bytes) }

// MoreMessages is B's less A's.
func (e Edge) MoreMessages() float64 { return float64(e.B.Messages) - float64(e.A.Messages) }

func trafficOf(r run) summary.Traffic {
	total := r.Traffic()
	total.Add(r.OffMatrix.Other)
	total.Add(r.OffMatrix.OtherWorlds)
	return total
}

// matrixOf lists the pairs that differ, the most bytes first. It leaves out a sender whose row either job lacks, wholly or in part.
func matrixOf(runs Pair[run]) []Edge {
	if runs.A.Ranks != runs.B.Ranks {
		return nil
	}
	rows := Both(runs, wholeRows)
	if maps.DeleteFunc(rows.A, func(from int, _ bool) bool { return !rows.B[from] }); len(rows.A) == 0 {
		return nil
	}
	edges, index := []Edge{}, map[[2]int]int{}
	for _, edge := range runs.A.Matrix {
		index[[2]int{edge.From, edge.To}] = len(edges)
		edges = append(edges, Edge{edge.From, edge.To, Pair[summary.Traffic]{A: edge.Traffic}})
	}
	for _, edge := range runs.B.Matrix {
		if at, found := index[[2]int{edge.From, edge.To}]; found {
			edges[at].B = edge.Traffic
		} else {
			edges = append(edges, Edge{edge.From, edge.To, Pair[summary.Traffic]{B: edge.Traffic}})
		}
	}
	edges = slices.DeleteFunc(edges, func(e Edge) bool { return e.A == e.B || !rows.A[e.From] })
	slices.SortStableFunc(edges, func(x, y Edge) int {
		return cmp.Or(cmp.Compare(math.Abs(y.MoreBytes()), math.Abs(x.MoreBytes())),
			cmp.Compare(math.Abs(y.MoreMessages()), math.Abs(x.MoreMessages())))
	})
	return edges
}

func wholeRows(r run) map[int]bool {
	whole := map[int]bool{}
	for _, rank := range r.measured.Ranks {
		if !slices.ContainsFunc(rank.Peers, func(peer profile.Peer) bool { return peer.To == profile.PeerOther }) {
			whole[rank.Rank] = true
		}
	}
	return whole
}
