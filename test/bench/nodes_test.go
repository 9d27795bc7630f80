package bench_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"commprof/collector"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/store"
)

const simulatedUser = 61001 // the cluster's user1

// simulatedNode has a collector's spool, upload and database account, and made-up ranks.
type simulatedNode struct {
	name string
	*collector.Uploader
}

func startNodes(b *testing.B) []simulatedNode {
	settings, err := config.Load("")
	if err != nil {
		b.Fatal(err)
	}
	nodes := make([]simulatedNode, simulatedNodes)
	for i := range nodes {
		own := *settings
		nodes[i].name = fmt.Sprint("sim", i)
		own.Collector.SpoolDir = "/run/scratch/spool/" + nodes[i].name
		if nodes[i].Uploader, err = collector.OpenUploader(&own, slog.New(slog.DiscardHandler)); err != nil {
			b.Fatal(err)
		}
		go nodes[i].Run(b.Context())
	}
	return nodes
}

// share is one node's part in a job.
type share struct {
	simulatedNode
	job      uint32
	step     profile.Step
	world    *profile.World
	counters profile.Node
}

func sharesOf(job *profile.Profile, id uint32, nodes []simulatedNode, start time.Time) (shares []share) {
	for ranks := range slices.Chunk(job.Worlds[0].Ranks, ranksPerNode) {
		node, world, counters := nodes[len(shares)], *job.Worlds[0], job.Nodes[len(shares)]
		world.Ranks, world.Cells, world.Stacks = slices.Clone(ranks), nil, nil
		world.Start, world.End, counters.Name, counters.Start = start, start.Add(stencilLength), node.name, start
		for i := range world.Ranks {
			world.Ranks[i].Node, world.Ranks[i].Begin = node.name, start
		}
		addSites(&world)
		shares = append(shares, share{node, id, profile.Step{ID: "0", Node: node.name, Start: start, WholeJob: true}, &world, counters})
	}
	return shares
}

func (s share) put(ctx context.Context, subject string, part profile.Profile) error {
	header := store.Part{
		ID: fmt.Sprint(s.job, s.name, subject), Cluster: "test", JobID: s.job, UID: simulatedUser, Node: s.name, At: s.step.Start.Unix(),
	}
	_, err := s.Put(ctx, header, &part)
	return err
}

func (s share) begin(ctx context.Context) error {
	return s.put(ctx, "begin", profile.Profile{Steps: []profile.Step{s.step}})
}

// end sends what the collector does, in its order.
func (s share) end(ctx context.Context) error {
	s.step.Ended, s.step.SeenEnded = true, time.Now()
	return errors.Join(
		s.put(ctx, "world", profile.Profile{Worlds: []*profile.World{s.world}}),
		s.put(ctx, "node", profile.Profile{Nodes: []profile.Node{s.counters}}),
		s.put(ctx, "end", profile.Profile{Steps: []profile.Step{s.step}}))
}

// each goes through the nodes as fast as this machine's cores allow.
func each(b *testing.B, shares []share, act func(share, context.Context) error) {
	var workers sync.WaitGroup
	for batch := range slices.Chunk(shares, len(shares)/runtime.NumCPU()+1) {
		workers.Go(func() {
			for _, s := range batch {
				if err := act(s, b.Context()); err != nil {
					b.Error(err)
				}
			}
		})
	}
	workers.Wait()
}
