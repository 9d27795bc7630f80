// Package doctor checks each link from sbatch to the mail, as far as this host and this user can see it.
package doctor

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"commprof/collector/checkup"
	"commprof/internal/config"
	"commprof/slurm"
)

// patience bounds all checks, since what they look at may hang.
const patience = 20 * time.Second

// Diagnosis is the JSON.
type Diagnosis struct {
	Healthy bool             `json:"healthy"` // nothing failed
	Results []checkup.Result `json:"results"`
}

// Add keeps the results in the order of the chain, and a check's worst first.
func (d *Diagnosis) Add(results ...checkup.Result) {
	statuses := []checkup.Status{checkup.Failed, checkup.Warning, checkup.OK, checkup.Skipped}
	d.Results = append(d.Results, results...)
	slices.SortStableFunc(d.Results, func(a, b checkup.Result) int {
		return cmp.Or(slices.Index(checkup.Order(), a.Check)-slices.Index(checkup.Order(), b.Check), slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status))
	})
	d.Healthy = !slices.ContainsFunc(d.Results, func(r checkup.Result) bool { return r.Status == checkup.Failed })
}

// visit is one run of the checks.
type visit struct {
	settings   *config.Config
	slurm      slurm.Client
	controller func() (slurm.Settings, error)
	allNodes   func() ([]slurm.Node, error)
}

// Examine runs every check but the test job.
func Examine(ctx context.Context, settings *config.Config) *Diagnosis {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	v := &visit{settings: settings, slurm: slurm.For(settings)}
	v.allNodes = sync.OnceValues(func() ([]slurm.Node, error) { return v.slurm.Nodes(ctx) })
	v.controller = sync.OnceValues(func() (slurm.Settings, error) {
		ctx, cancel := context.WithTimeout(ctx, patience/2) // the others wait for it
		defer cancel()
		return v.slurm.Settings(ctx)
	})
	diagnosis := &Diagnosis{}
	if diagnosis.Add(v.identity()); !diagnosis.Healthy {
		return diagnosis // all else would be about another cluster
	}
	checks := map[checkup.Check]func(context.Context) []checkup.Result{
		checkup.Plugin: v.thisHost, checkup.Collectors: v.nodes, checkup.Database: v.database,
		checkup.Accounting: v.accounting, checkup.Server: v.server, checkup.Mail: v.mail,
	}
	answers := map[checkup.Check]chan []checkup.Result{}
	for name, check := range checks {
		answer := make(chan []checkup.Result, 1)
		answers[name] = answer
		go func() {
			if results := check(ctx); ctx.Err() == nil {
				answer <- results
			}
		}()
	}
	for name, answer := range answers {
		select {
		case results := <-answer:
			diagnosis.Add(results...)
		case <-ctx.Done():
			if len(answer) > 0 {
				diagnosis.Add(<-answer...)
			} else {
				diagnosis.Add(name.Is(checkup.Failed, "No answer came within %.0f s.", patience.Seconds()).Do("See whether %s hangs, or a firewall drops its traffic.", dependsOn(name)))
			}
		}
	}
	return diagnosis
}

func dependsOn(check checkup.Check) string {
	return map[checkup.Check]string{
		checkup.Plugin: "slurmctld", checkup.Collectors: "slurmctld or the database", checkup.Database: "the database",
		checkup.Accounting: "slurmctld, slurmdbd or the database", checkup.Server: "commprof-server", checkup.Mail: "the SMTP server",
	}[check]
}

func one(result checkup.Result) []checkup.Result { return []checkup.Result{result} }

func (v *visit) identity() checkup.Result {
	const check = checkup.Configuration
	path := v.settings.Path
	if v.settings.Cluster == "" {
		return check.Is(checkup.Failed, "%s is missing, or names no cluster.", path).Do("Run `commprof setup` on the server's host, and copy the file from there.")
	}
	if controller, err := v.controller(); err == nil && !strings.EqualFold(controller["ClusterName"], v.settings.Cluster) {
		return check.Is(checkup.Failed, "%s is for the cluster %s, and this is %s.", path, v.settings.Cluster, controller["ClusterName"]).Do("Set cluster = %q.", controller["ClusterName"])
	}
	return check.Is(checkup.OK, "%s is for the cluster %s.", path, v.settings.Cluster)
}

// thisHost looks at the plugin that sbatch loads here. On a node it looks afresh at all that the collector would.
func (v *visit) thisHost(ctx context.Context) []checkup.Result {
	release, _ := v.slurm.Release(ctx)
	if v.isNode() {
		node := checkup.ThisNode(v.settings)
		return withoutNeedlessOK(append(node.Results, node.Front.Against(release)...))
	}
	plugstack := slurm.LocalPlugstack()
	if controller, err := v.controller(); err == nil && plugstack == "" {
		if _, err := os.Stat(controller["SLURM_CONF"]); err == nil {
			plugstack = controller.Plugstack()
		}
	}
	front, problems := checkup.FindFront(plugstack, v.settings.Path)
	return withoutNeedlessOK(slices.Concat(checkup.Permissions(v.settings.Path), problems, front.Against(release)))
}

// withoutNeedlessOK drops the good news about a check that has bad news too.
func withoutNeedlessOK(results []checkup.Result) []checkup.Result {
	troubled := map[checkup.Check]bool{}
	for _, r := range results {
		troubled[r.Check] = troubled[r.Check] || r.Fix != ""
	}
	return slices.DeleteFunc(results, func(r checkup.Result) bool { return r.Status == checkup.OK && troubled[r.Check] })
}
