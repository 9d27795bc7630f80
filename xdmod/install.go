package xdmod

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Install adds the module or brings it up to date. If it fails or ctx ends, the site is put back as it was.
func (s Site) Install(ctx context.Context) error {
	shipped, err := shippedFiles()
	if err != nil {
		return err
	}
	change, err := s.beginChange(ctx)
	if err != nil {
		return err
	}
	return change.run(ctx,
		func(context.Context) error { return s.place(shipped, definitions, pipelines) },
		s.createTables,
		func(context.Context) error { return s.place(shipped, realmFiles) },
		change.configureAccess,
		s.checkRealm,
		s.buildFilterLists,
		func(context.Context) error { return s.place(shipped, jobViewer) },
	)
}

// Uninstalled says what an uninstall found, and did.
type Uninstalled struct {
	Site
	WasInstalled bool `json:"was_installed"`
	DataDropped  bool `json:"data_dropped"`
}

func (u Uninstalled) String() string {
	data := "kept; --drop-data deletes it"
	if u.DataDropped {
		data = "deleted"
	}
	if !u.WasInstalled {
		return fmt.Sprintf("The MPIComm realm was not installed in %s. Any data of an earlier install is %s.\n", u.Config, data)
	}
	return fmt.Sprintf("The MPIComm realm is removed from %s. Its data is %s.\n", u.Config, data)
}

// Uninstall removes the module, or leaves it working if that fails. The tables stay unless dropData is set.
// It runs even without the module's files, for the access rules that a crash may have left.
func (s Site) Uninstall(ctx context.Context, dropData bool) (Uninstalled, error) {
	change, err := s.beginChange(ctx)
	if err != nil {
		return Uninstalled{}, err
	}
	err = change.run(ctx,
		func(context.Context) error { return s.place(nil, jobViewer, realmFiles, pipelines, definitions) },
		change.configureAccess,
	)
	if err == nil && dropData {
		if err = s.dropData(ctx); err != nil {
			err = fmt.Errorf("the module is removed, but not all of its data: %w", err)
		}
	}
	return Uninstalled{s, len(change.before) > 0, dropData}, err
}

func (s Site) createTables(ctx context.Context) error {
	if _, err := s.pipeline(ctx, "bootstrap"); err != nil {
		return err
	}
	_, err := s.pipeline(ctx, "aggregate") // makes its own tables
	return err
}

// checkRealm is needed because acl-config leaves a realm out without a word.
func (s Site) checkRealm(ctx context.Context) error {
	known, err := s.holds(ctx, "SELECT 1 FROM moddb.realms WHERE display = ?", realm)
	if err == nil && !known {
		err = errors.New("acl-config left the realm out: XDMoD needs a resource of type HPC, HTC or DIC, and xdmod-ingestor must have run")
	}
	return err
}

func (s Site) dropData(ctx context.Context) error {
	lists, err := s.query(ctx, "SELECT CONCAT('modw_filters.`', table_name, "+
		"'`') FROM information_schema.tables WHERE table_schema = 'modw_filters' AND table_name LIKE ?", realm+`\_%`)
	if err != nil {
		return err
	}
	if len(lists) > 0 {
		if _, err := s.query(ctx, "DROP TABLE "+strings.Join(slices.Concat(lists...), ", ")); err != nil {
			return err
		}
	}
	_, err = s.query(ctx, "DROP DATABASE IF EXISTS "+schema)
	return err
}
