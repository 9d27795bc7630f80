package xdmod

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// change remembers how the site was, in order to put it back.
type change struct {
	site          Site
	folder        *os.File // locked
	before        files
	hadSchema     bool
	touchedAccess bool
}

func (s Site) beginChange(ctx context.Context) (c *change, err error) {
	c = &change{site: s}
	if c.folder, err = s.lockConfig(); err != nil {
		return nil, err
	}
	if c.before, err = s.installedFiles(); err == nil {
		c.hadSchema, err = s.holds(ctx, "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", schema)
	}
	if err != nil {
		_ = c.folder.Close()
		return nil, err
	}
	return c, nil
}

func (c *change) configureAccess(ctx context.Context) error {
	c.touchedAccess = true
	return c.site.configureAccess(ctx)
}

// run lets a step finish even when ctx ends, because acl-config must not be killed while it swaps its tables.
func (c *change) run(ctx context.Context, steps ...func(context.Context) error) error {
	defer func() { _ = c.folder.Close() }()
	steady := context.WithoutCancel(ctx)
	for _, step := range steps {
		err := context.Cause(ctx)
		if err == nil {
			err = step(steady)
		}
		if err == nil {
			continue
		}
		if stuck := c.undo(steady); stuck != nil {
			return fmt.Errorf("%w\nPutting XDMoD back failed too; remove the cause and run this command again: %w", err, stuck)
		}
		return fmt.Errorf("%w\nXDMoD was put back as it was", err)
	}
	return nil
}

func (c *change) undo(ctx context.Context) error {
	order := []stage{definitions, pipelines, realmFiles, jobViewer}
	if len(c.before) == 0 {
		order = []stage{jobViewer, realmFiles, pipelines, definitions}
	}
	if err := c.site.place(c.before, order...); err != nil {
		return err
	}
	var err error
	if c.touchedAccess {
		err = c.site.configureAccess(ctx)
	}
	if !c.hadSchema {
		err = errors.Join(err, c.site.dropData(ctx))
	}
	return err
}

func (s Site) lockConfig() (*os.File, error) {
	if err := unix.Access(s.Config, unix.W_OK); err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w; run this as root", s.Config, err)
	}
	return s.lock()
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
