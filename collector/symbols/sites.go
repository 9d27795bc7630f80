package symbols

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"commprof/profile"
	"commprof/profile/reason"
)

type name struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

type names map[profile.Site]name

func (n names) fill(sites []*profile.Site) {
	for _, site := range sites {
		if found, known := n[*site]; known {
			site.Function, site.File, site.Line = found.Function, found.File, found.Line
		}
	}
}

// distinct lists the sites that lie in a file, once each.
func distinct(sites []*profile.Site) (list []profile.Site) {
	seen := map[profile.Site]bool{}
	for _, site := range sites {
		if site.Module != "" && !seen[*site] {
			list, seen[*site] = append(list, *site), true
		}
	}
	return list
}

// Name fills in the function, file and line of the worlds' sites, and says what it could not name.
func (h Helper) Name(ctx context.Context, worlds []*profile.World) []profile.Gap {
	var sites []*profile.Site
	for _, world := range worlds {
		sites = append(sites, world.Sites()...)
	}
	found, gaps, err := h.lookUp(ctx, distinct(sites))
	if found.fill(sites); err != nil {
		return []profile.Gap{{Reason: reason.SymbolsFailed, Detail: err.Error()}}
	}
	return gaps
}

func (h Helper) lookUp(ctx context.Context, sites []profile.Site) (names, []profile.Gap, error) {
	found := names{}
	if sites = h.named.recall(h.user, sites, found); len(sites) == 0 {
		return found, nil, nil
	}
	buildIDs, copies := h.copies.holding(ctx, sites)
	defer closeAll(copies)
	h, release, err := h.inTurn(ctx)
	if err != nil {
		return found, nil, err
	}
	defer release()
	// After an outage many jobs wait here, and the first may have named the sites of the rest.
	if sites = h.named.recall(h.user, sites, found); len(sites) == 0 {
		return found, nil, nil
	}
	got, err := h.ask(ctx, question{Sites: sites, Copies: buildIDs}, copies...)
	if err != nil || len(got.Names) != len(sites) {
		return found, nil, cmp.Or(err, errors.New("the answer does not match the question"))
	}
	for i, site := range sites {
		found[site] = got.Names[i]
	}
	h.named.remember(h.user, sites, got)
	return found, got.Gaps, nil
}

// nameSites is the helper's side, and reads each file once.
func nameSites(sites []profile.Site, copies ...string) answer {
	got := answer{Names: make([]name, len(sites))}
	var modules []profile.Site
	members, addresses := map[profile.Site][]int{}, map[profile.Site][]uint64{}
	for i, site := range sites {
		module := profile.Site{Module: site.Module, BuildID: site.BuildID}
		if members[module] == nil {
			modules = append(modules, module)
		}
		members[module] = append(members[module], i)
		addresses[module] = append(addresses[module], site.Offset-1) // within the call, not after it
	}
	for _, module := range modules {
		path := module.Module
		if at := slices.Index(copies, module.BuildID); at >= 0 && hasID(descriptorPath(firstLent+at), module.BuildID) {
			path = descriptorPath(firstLent + at)
		}
		found, err := nameAddresses(path, module, addresses[module])
		if err != nil {
			got.Gaps = append(got.Gaps, profile.Gap{Reason: reason.ModuleUnreadable, Name: module.Module, Detail: profile.DetailOf(err)})
		}
		for i := range found {
			got.Names[members[module][i]] = found[i]
		}
	}
	return got
}

// has accepts any file for no id, which is what earlier probes recorded for a file without a build id.
func (b binary) has(id string) bool { return id == "" || id == b.buildID() || id == b.fingerprint() }

// hasID is false of a copy if its file had been replaced by the time that it was offered.
func hasID(path, id string) bool {
	has, _ := examine(path, func(file binary) bool { return file.has(id) })
	return has
}

// nameAddresses reads a module at a path, which may be that of its copy.
func nameAddresses(path string, module profile.Site, addresses []uint64) ([]name, error) {
	found, err := examine(path, func(file binary) []name {
		if !file.has(module.BuildID) {
			return nil
		}
		return file.names(origin{path: module.Module}, addresses)
	})
	if err == nil && found == nil {
		err = errReplaced
	}
	return found, err
}
