package database

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/analysis/findings"
	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/store"
)

// The size of the invented centre. Users' ids start at FirstUID.
const (
	Nodes        = 4000
	Users        = 600
	FirstUID     = 20000
	coresPerNode = 128
)

// Year is the 365 days that end today.
func Year() centre.Period {
	before := centre.DayOf(time.Now()).Add(centre.Day)
	return centre.Period{From: before.Add(-365 * centre.Day), Before: before}
}

// Fill stores what Records gives.
func Fill(tb testing.TB, db *store.Store, jobs int, period centre.Period) {
	tb.Helper()
	var batch []centre.Record
	for record := range Records(jobs, period) {
		if batch = append(batch, record); len(batch) == 5000 {
			check(tb, db.AddRecords(tb.Context(), batch))
			batch = batch[:0]
		}
	}
	check(tb, db.AddRecords(tb.Context(), batch))
}

// Records invents jobs whose ends are spread evenly over a period. The same arguments give the same jobs.
func Records(jobs int, period centre.Period) iter.Seq[centre.Record] {
	return func(yield func(centre.Record) bool) {
		in := inventor{Rand: rand.New(rand.NewPCG(1, 2)), findings: findings.IDs(), functions: strings.Fields(functions)}
		in.findings = slices.DeleteFunc(in.findings, func(id string) bool { return id == findings.SlowNode || id == findings.FabricErrors })
		for node := range Nodes {
			in.nodes = append(in.nodes, fmt.Sprintf("cn%04d", node+1))
		}
		from, length := period.From.Unix(), period.Before.Unix()-period.From.Unix()
		for i := range jobs {
			record := in.job(uint32(i+1), from+int64(i)*length/int64(jobs))
			if divide(&record, float64(i)/float64(jobs)); !yield(record) {
				return
			}
		}
	}
}

const functions = `MPI_Init MPI_Finalize MPI_Allreduce MPI_Bcast MPI_Barrier MPI_Isend MPI_Irecv MPI_Waitall MPI_Wait MPI_Send MPI_Recv
	MPI_Reduce MPI_Comm_split MPI_Comm_dup MPI_Comm_free MPI_Sendrecv MPI_Allgather MPI_Alltoall MPI_Alltoallv MPI_Gather MPI_Gatherv
	MPI_Cart_create MPI_Scatter MPI_Test MPI_Iprobe MPI_Iallreduce MPI_File_write_at_all MPI_Win_fence MPI_Put MPI_Neighbor_alltoall`

type inventor struct {
	*rand.Rand
	findings, functions, nodes []string
}

// skewed favours low numbers, as a few users and programs do most of a centre's work.
func (in inventor) skewed(count int) int { return int(float64(count) * math.Pow(in.Float64(), 3)) }

func pick(names string, at int) string {
	list := strings.Split(names, ",")
	return list[at%len(list)]
}

func (in inventor) job(id uint32, end int64) centre.Record {
	user, nodes, seconds := in.skewed(Users), 1<<in.skewed(7), 60+in.skewed(4*3600)
	if in.IntN(2000) == 0 {
		nodes = 1024
	}
	r := centre.Record{
		Cluster: Cluster, JobID: id, DisplayID: strconv.Itoa(int(id)), Start: end - int64(seconds), End: end, State: "COMPLETED",
		UID: uint32(FirstUID + user), User: "user" + strconv.Itoa(user), Account: "project" + strconv.Itoa(user%90),
		Partition: pick("standard,large,gpu,debug", in.skewed(4)), TopFinding: string(summary.Unknown),
		Sums: centre.Sums{Jobs: 1, CoreSeconds: float64(nodes * coresPerNode * seconds)},
	}
	if id%10 == 0 {
		r.DisplayID = fmt.Sprintf("%d_%d", id-id%100+1, id%100/10)
	}
	first := in.IntN(Nodes - nodes + 1)
	r.Details.Nodes, r.Details.Fabric = in.nodes[first:first+nodes], true
	if in.IntN(12) == 0 { // no MPI
		return r
	}

	program := user % 12
	r.Application = pick("VASP,GROMACS,OpenFOAM,LAMMPS,WRF,CP2K,Quantum ESPRESSO,train.py,NAMD,nemo.exe,ocean.model,SU2", program)
	if user >= 120 {
		r.Application = "solver" + strconv.Itoa(user)
	}
	r.Library = pick("Open MPI v5.0.7,Intel(R) MPI Library 2021.17,Open MPI v4.1.4,MPICH 4.3.0,MVAPICH 4.1", user%7)
	r.Pattern = pick("all-pairs,3-D grid,irregular,3-D grid,2-D grid,transpose,,ring", program)
	r.Details.Libraries, r.Details.Bindings = []string{r.Library}, []string{
		pick("Fortran,C,C,C,Fortran,Fortran 2008,Fortran,Python", program),
	}
	inMPI := 0.04 + 0.05*float64(program*5%9) + 0.15*in.Float64()
	in.measure(&r, nodes*coresPerNode, inMPI)
	for at, name := range in.functions {
		use := centre.Function{Name: name, Calls: r.Ranks, Seconds: float64(r.Ranks)} // the first two start and end MPI
		if at >= 2 {
			use.Calls, use.Seconds = uint64(r.RankSeconds)*uint64(40-at), r.MPISeconds/float64(3*(at-1))
		}
		if at < 12 || (at*7+user)%5 < 2 {
			r.Details.Functions = append(r.Details.Functions, use)
		}
	}
	if in.IntN(15) == 0 { // killed before it could be judged
		r.State, r.IncompleteJobs, r.UsefulSeconds, r.SlowestSeconds, r.SpanSeconds = "TIMEOUT", 1, 0, 0, 0
		return r
	}
	in.judge(&r, first, inMPI, program)
	return r
}

func (in inventor) measure(r *centre.Record, ranks int, inMPI float64) {
	r.MPIJobs, r.Ranks, r.RankSeconds = 1, uint64(ranks), r.CoreSeconds*0.98
	r.MPISeconds = r.RankSeconds * inMPI
	r.WaitSeconds, r.PointToPointSeconds, r.CollectiveSeconds, r.IOSeconds = r.MPISeconds*(0.3+inMPI),
		r.MPISeconds*0.4, r.MPISeconds*0.55, r.MPISeconds*0.03
	r.UsefulSeconds, r.SlowestSeconds, r.SpanSeconds = r.RankSeconds-r.MPISeconds, r.RankSeconds-r.MPISeconds+r.WaitSeconds/2, r.RankSeconds
	r.Messages = math.Round(r.RankSeconds * 900 * in.Float64())
	r.MessageBytes = r.Messages * float64(int(64)<<in.IntN(12))
	r.BytesSent = r.MessageBytes * 1.5
	if r.Partition != "gpu" {
		r.Cycles, r.Instructions = new(r.UsefulSeconds*2.4e9), new(r.UsefulSeconds*2.4e9*(0.6+2*in.Float64()))
	}
	if r.Partition == "standard" {
		r.Flops, r.FlopSeconds = new(r.UsefulSeconds*6e9*in.Float64()), new(r.RankSeconds)
	}
}

// divide gives a job its ledger, by how far the period has come. The first jobs have none, and then ever more nodes sample.
func divide(r *centre.Record, progress float64) {
	if progress < 0.2 {
		return
	}
	spent := r.Time()
	shares := &spent.Shares
	if r.MPIJobs > 0 {
		shares.MPIStartup, shares.Unknown = shares.Unknown/2, shares.Unknown/2
	}
	if spent.Sampled = progress > 0.4+0.03*float64(r.JobID%11); spent.Sampled {
		if r.MPIJobs == 0 {
			r.Application, *shares = pick("bwa,train.py,gaussian", int(r.UID)), ledger.Buckets{Compute: 1}
		}
		for i, share := range []*float64{&shares.ThreadWait, &shares.IO, &shares.Asleep, &shares.Queued, &shares.Unused} {
			*share = shares.Compute * 0.03 * float64(int(r.UID)*(i+2)%7)
			shares.Compute -= *share
		}
	}
	r.Ledger = centre.LedgerOf(spent)
}

// judge gives a few nodes spells of trouble, among others that are slow once by chance.
func (in inventor) judge(r *centre.Record, firstNode int, inMPI float64, program int) {
	d := &r.Details
	r.JudgedCoreSeconds, r.TopFinding = r.CoreSeconds, string(summary.Healthy)
	if inMPI > 0.2 {
		for i := range 1 + in.IntN(2) {
			d.Losses = append(d.Losses, centre.Loss{
				Finding: in.findings[(program+i*5)%len(in.findings)], CoreSeconds: r.CoreSeconds * inMPI * 0.55 / float64(i+1),
			})
		}
	}
	day := int(r.End / 86400)
	for i, name := range d.Nodes {
		node := firstNode + i
		switch inSpell := (day+node)%40 < 4+node%17; {
		case node%331 == 7 && inSpell && in.IntN(3) > 0 && len(d.Nodes) > 1, len(d.Nodes) > 1 && in.IntN(20000) == 0:
			d.Troubles = append(d.Troubles, centre.Trouble{Node: name, Slow: true})
			d.Losses = []centre.Loss{{Finding: findings.SlowNode, CoreSeconds: r.CoreSeconds * inMPI * 0.6}}
		case node%457 == 7 && inSpell && in.IntN(2) > 0:
			d.Troubles = append(d.Troubles, centre.Trouble{Node: name, FabricErrors: uint64(10 + in.skewed(5000))})
		}
	}
	for _, loss := range d.Losses {
		r.LostCoreSeconds, r.TopFinding = r.LostCoreSeconds+loss.CoreSeconds, d.Losses[0].Finding
	}
}
