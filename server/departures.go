package server

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"commprof/analysis/live"
	"commprof/profile"
	"commprof/store"
)

// departures finds, in the parts of running jobs, the ranks that have ended.
type departures struct {
	known sync.Map // by part id: []live.Departed
}

// settle reads only parts that may settle a doubt, and each once in a while. What a large job leaves unread, a later call takes.
func (d *departures) settle(ctx context.Context, db *store.Store, doubts []live.Doubt, parts []store.Part) ([]live.Departed, error) {
	const patience, memory = 2 * time.Second, 30 * time.Minute
	var all []live.Departed
	began := time.Now()
	for _, part := range slices.Backward(parts) {
		if !slices.ContainsFunc(doubts, func(doubt live.Doubt) bool { return doubt.Concerns(part.Node, time.Unix(part.At, 0)) }) {
			continue
		}
		entry, found := d.known.Load(part.ID)
		departed, _ := entry.([]live.Departed)
		if !found && time.Since(began) < patience {
			data, err := db.ReadPart(ctx, part)
			if err != nil {
				return nil, err
			}
			if content, err := decode(ctx, data, profile.DecodePart); err == nil {
				departed = live.DepartedIn(part.Node, content)
			} else if !errors.Is(err, errPoison) {
				return nil, err
			}
			d.known.Store(part.ID, departed)
			time.AfterFunc(memory, func() { d.known.Delete(part.ID) })
		}
		all = append(all, departed...)
	}
	return all, nil
}
