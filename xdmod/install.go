package xdmod

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Install adds the module or brings it up to date. If it fails or ctx ends, the site is put back as it was.
func (s Site) Install(ctx context.Context) error {
	shipped, err := shippedFiles()
	if err != nil {
		return err
	}
	c := &change{}
	return c.run(ctx, s,
		func() { c.err = s.place(shipped, definitions, pipelines) },
		c.createTables,
		func() { c.forgetFilesIfFieldsChange(shipped) },
		func() { c.err = s.place(shipped, realmFiles) },
		c.configureAccess,
		c.checkRealm,
		c.buildFilterLists,
		func() { c.err = s.place(shipped, jobViewer) },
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
	c := &change{}
	err := c.run(ctx, s, func() { c.err = s.place(nil, jobViewer, realmFiles, pipelines, definitions) }, c.configureAccess)
	if err == nil && dropData {
		if err = s.dropData(ctx); err != nil {
			err = fmt.Errorf("the module is removed, but not all of its data: %w", err)
		}
	}
	return Uninstalled{s, len(c.before) > 0, dropData}, err
}

func (t *tools) createTables() {
	t.pipeline("bootstrap")
	t.pipeline("aggregate") // makes its own tables
}

// forgetFilesIfFieldsChange has the next ingest read the whole feed. The earlier module may have loaded files that already had
// the new fields, and XDMoD passes over fields that it does not know.
func (c *change) forgetFilesIfFieldsChange(shipped files) {
	const fields = "etl/etl_tables.d/mpicomm/staging.json"
	if c.hadSchema && !bytes.Equal(c.before[fields], shipped[fields]) {
		c.query("DELETE FROM " + schema + ".loaded_file")
	}
}

// checkRealm is needed because acl-config leaves a realm out without a word.
func (t *tools) checkRealm() {
	if len(t.query("SELECT 1 FROM moddb.realms WHERE display = ?", realm)) == 0 && t.err == nil {
		t.err = errors.New("acl-config left the realm out: " +
			"XDMoD needs a resource of type HPC, HTC or DIC, and xdmod-ingestor must have run")
	}
}

func (s Site) dropData(ctx context.Context) error {
	t := &tools{Site: s, ctx: ctx}
	lists := t.query("SELECT CONCAT('modw_filters.`', table_name, "+
		"'`') FROM information_schema.tables WHERE table_schema = 'modw_filters' AND table_name LIKE ?", realm+`\_%`)
	if len(lists) > 0 {
		t.query("DROP TABLE " + strings.Join(slices.Concat(lists...), ", "))
	}
	t.query("DROP DATABASE IF EXISTS " + schema)
	return t.err
}

// change remembers how the site was, in order to put it back.
type change struct {
	tools
	before        files
	hadSchema     bool
	touchedAccess bool
}

// run does all steps or none. It lets one finish even when ctx ends, because acl-config must not be killed while it swaps its tables.
func (c *change) run(ctx context.Context, site Site, steps ...func()) error {
	if err := unix.Access(site.Config, unix.W_OK); err != nil {
		return fmt.Errorf("cannot write to %s: %w; run this as root", site.Config, err)
	}
	locked, err := site.lock()
	if err != nil {
		return err
	}
	defer func() { _ = locked.Close() }()
	c.tools = tools{Site: site, ctx: ctx}
	c.before, c.err = site.installedFiles()
	c.hadSchema = len(c.query("SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", schema)) > 0
	if c.err != nil {
		return c.err
	}
	if err := site.keepEdits(); err != nil {
		return err
	}
	c.ctx = context.WithoutCancel(ctx)
	for _, step := range steps {
		if c.err = context.Cause(ctx); c.err == nil {
			step()
		}
		if err := c.err; err != nil {
			if stuck := c.undo(); stuck != nil {
				return fmt.Errorf("%w\nPutting XDMoD back failed too; remove the cause and run this command again: %w", err, stuck)
			}
			return fmt.Errorf("%w\nXDMoD was put back as it was", err)
		}
	}
	return nil
}

func (c *change) configureAccess() {
	c.touchedAccess = true
	c.php("acl-config", filepath.Join(c.Bin, "acl-config"))
}

func (c *change) undo() error {
	order := []stage{definitions, pipelines, realmFiles, jobViewer}
	if len(c.before) == 0 {
		slices.Reverse(order)
	}
	if c.err = c.place(c.before, order...); c.err != nil {
		return c.err
	}
	if c.touchedAccess {
		c.configureAccess()
	}
	if !c.hadSchema {
		return errors.Join(c.err, c.dropData(c.ctx))
	}
	return c.err
}

// lock keeps installs, uninstalls and ingests apart. Closing the result unlocks.
func (s Site) lock() (*os.File, error) {
	folder, err := os.Open(s.Config)
	if err != nil {
		return nil, err
	}
	if errors.Is(unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		_ = folder.Close()
		return nil, fmt.Errorf("another install, uninstall or ingest is at work in %s", s.Config)
	}
	return folder, nil
}
