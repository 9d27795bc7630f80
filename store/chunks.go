package store

import (
	"context"
	"slices"
)

// chunkSize keeps every packet far below the server's default limit.
const chunkSize = 1 << 20

// chunkTable is the name of a table that holds blobs in pieces.
type chunkTable string

const (
	partChunks  chunkTable = "commprof_part_chunk"
	runChunks   chunkTable = "commprof_run_chunk"
	baseChunks  chunkTable = "commprof_base_chunk" // a run's profile without the snapshots that were laid over it, if any were
	traceChunks chunkTable = "commprof_trace_chunk"
)

func (table chunkTable) write(t *transaction, owner any, data []byte) {
	for sequence, chunk := range slices.Collect(slices.Chunk(data, chunkSize)) {
		t.insert(string(table)+" (owner, sequence, data)", [][]any{{owner, sequence, chunk}})
	}
}

func (table chunkTable) replace(t *transaction, owner any, data []byte) {
	table.dropRows(t, []any{owner})
	table.write(t, owner, data)
}

// drop deletes the owners' blobs, wherever they are.
func (table chunkTable) drop(t *transaction, s *Store, owners []any) {
	if t.err == nil {
		t.err = table.removeFiles(s, owners)
	}
	table.dropRows(t, owners)
}

func (table chunkTable) dropRows(t *transaction, owners []any) {
	texts := make([]any, len(owners))
	for i, owner := range owners {
		texts[i] = ownerText(owner)
	}
	t.execIn("DELETE FROM "+string(table)+" WHERE owner IN ", owners)
	t.execIn("DELETE FROM commprof_archived WHERE chunks = ? AND owner IN ", texts, table)
}

// read stops as soon as it is past the most that decoding accepts, and leaves the refusal to that.
func (table chunkTable) read(ctx context.Context, s *Store, owner any, most int) ([]byte, error) {
	if data, err := table.readChunks(ctx, s, owner, most); err != nil || len(data) > 0 {
		return data, err
	}
	return table.readArchived(ctx, s, owner, most)
}

func (table chunkTable) readChunks(ctx context.Context, s *Store, owner any, most int) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	const leastWeight = 256 // empty chunks take memory too
	var chunks [][]byte
	var chunk []byte
	err := s.stream(ctx, []any{&chunk}, func() error {
		chunks = append(chunks, chunk)
		if most -= max(leastWeight, len(chunk)); most < 0 {
			cancel() // or the driver would read the rest
			return context.Canceled
		}
		return nil
	}, "SELECT data FROM "+string(table)+" WHERE owner = ? ORDER BY sequence", owner)
	if most < 0 {
		err = nil
	}
	return slices.Concat(chunks...), err
}
