package store

import (
	"errors"
	"testing"

	"commprof/analysis/centre"
)

func TestCutDetailsAreRefused(t *testing.T) {
	data := string(packDetails(centre.Details{
		Functions: []centre.Function{{Name: "MPI_Send", Calls: 1 << 40}}, Troubles: []centre.Trouble{{Node: "n"}},
	}))
	for length := range len(data) {
		if _, err := unpackDetails(data[:length]); !errors.Is(err, ErrBadRecord) {
			t.Errorf("%d bytes of %d gave %v", length, len(data), err)
		}
	}
}
