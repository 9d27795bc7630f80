package query

import (
	"context"
	"strings"

	"commprof/analysis/centre"
)

// Jobs lists the newest runs that pass the filter.
func (c Caller) Jobs(ctx context.Context, filter centre.JobFilter) (*centre.Listing, error) {
	most := filter.Limit
	if most < 1 || most > centre.MostListed {
		return nil, refuse(BadFilter, "a list needs a limit from 1 to %d", centre.MostListed)
	}
	if filter.UID == nil && filter.Account == "" && !filter.All {
		filter.UID = &c.uid
	}
	rights := c.own()
	listing := &centre.Listing{Schema: centre.Schema, Cluster: rights.Cluster, Notes: []string{}}
	if filter.UID == nil || *filter.UID != c.uid {
		if rights = c.rights(ctx); !rights.All {
			listing.Notes = append(listing.Notes, rights.limitation())
		}
	}
	filter.Account, filter.Limit = strings.ToValidUTF8(filter.Account, "?"), most+1
	jobs, err := c.service.db.ListJobs(ctx, rights.Sight, filter)
	listing.Jobs, listing.More = jobs[:min(len(jobs), most)], len(jobs) > most
	return listing, err
}

func (r rights) limitation() string {
	switch {
	case r.unsure:
		return unsureNote + "."
	case len(r.Accounts) > 0:
		return "You see only your own jobs, and those of the accounts that you coordinate."
	default:
		return "You see only your own jobs. Others' are for their accounts' coordinators and for staff."
	}
}
