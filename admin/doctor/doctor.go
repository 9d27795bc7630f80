// Package doctor checks each link from sbatch to the mail, as far as this host and this user can see it.
package doctor

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"commprof/collector/checkup"
	"commprof/internal/check"
	"commprof/internal/config"
	"commprof/slurm"
)

// patience bounds all checks, since what they look at may hang.
const patience = 20 * time.Second

// Diagnosis is the JSON.
type Diagnosis struct {
	Healthy bool          `json:"healthy"` // nothing failed
	Results check.Results `json:"results"`
}

// Add keeps the results in the order of the chain, and a check's worst first.
func (d *Diagnosis) Add(results check.Results) {
	statuses := []check.Status{check.Failed, check.Warning, check.OK, check.Skipped}
	d.Results = append(d.Results, results...)
	slices.SortStableFunc(d.Results, func(a, b check.Result) int {
		return cmp.Or(
			slices.Index(check.Order(), a.Check)-slices.Index(check.Order(), b.Check),
			slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status))
	})
	d.Healthy = !d.Results.AnyFailed()
}

// visit is one run of the checks.
type visit struct {
	settings   *config.Config
	slurm      slurm.Client
	controller func() (slurm.Settings, error)
	allNodes   func() ([]slurm.Node, error)
}

// Examine runs every check but the test job. It takes the configuration, or why that did not load.
func Examine(ctx context.Context, settings *config.Config, unloaded error) *Diagnosis {
	if unloaded != nil {
		return &Diagnosis{Results: checkup.BadConfiguration(unloaded)}
	}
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
	checks := []struct {
		link      check.Link
		run       func(context.Context) check.Results
		dependsOn string
	}{
		{check.Plugin, v.thisHost, "slurmctld"},
		{check.Collectors, v.nodes, "slurmctld or the database"},
		{check.Database, v.database, "the database"},
		{check.Database, v.exposure, "the database"},
		{check.Accounting, v.accounting, "slurmctld, slurmdbd or the database"},
		{check.Server, v.server, "commprof-server"},
		{check.Mail, v.mail, "the SMTP server"},
	}
	answers := make(chan check.Results)
	for _, c := range checks {
		// Whichever comes first counts. What a check says once it has been cut short would mislead.
		inTime := context.AfterFunc(ctx, func() {
			answers <- c.link.Fail("No answer came within %.0f s.", patience.Seconds()).
				Do("See whether %s hangs, or a firewall drops its traffic.", c.dependsOn)
		})
		go func() {
			if results := c.run(ctx); ctx.Err() == nil && inTime() {
				answers <- results
			}
		}()
	}
	for range checks {
		diagnosis.Add(<-answers)
	}
	return diagnosis
}

func (v *visit) identity() check.Results {
	const link = check.Configuration
	path := v.settings.Path
	if v.settings.Cluster == "" {
		return link.Fail("%s is missing, or names no cluster.", path).
			Do("Run `commprof setup` on the server's host, and copy the file from there.")
	}
	if controller, err := v.controller(); err == nil && controller.CheckCluster(v.settings) != nil {
		return link.Fail("%s is for the cluster %s, and this is %s.", path, v.settings.Cluster, controller["ClusterName"]).
			Do("Set cluster = %q.", controller["ClusterName"])
	}
	return link.Pass("%s is for the cluster %s.", path, v.settings.Cluster)
}

// thisHost looks at the plugin that sbatch loads here. On a node it looks afresh at all that the collector would.
func (v *visit) thisHost(ctx context.Context) check.Results {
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
func withoutNeedlessOK(results check.Results) check.Results {
	troubled := map[check.Link]bool{}
	for _, r := range results {
		troubled[r.Check] = troubled[r.Check] || r.Fix != ""
	}
	return slices.DeleteFunc(results, func(r check.Result) bool { return r.Status == check.OK && troubled[r.Check] })
}
