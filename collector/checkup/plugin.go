package checkup

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"commprof/internal/check"
	"commprof/internal/config"
	"commprof/internal/release"
	"commprof/slurm"
)

// Front is the plugin's C front, as a host has it.
type Front struct {
	Path    string `json:"path"`
	Release string `json:"release"` // of the Slurm that it was built for; empty if it is unreadable
	OffFile string `json:"-"`
	Off     Off    `json:"off,omitzero"` // only a heartbeat fills it in
}

// FindFront returns the front that plugstack.conf names, and what is wrong with its line. Where that file
// cannot be found, it takes the one that was installed with this command.
func FindFront(plugstack, configPath string) (front Front, problems check.Results) {
	libraries, _ := release.LibraryFolder()
	front.Path, front.OffFile = filepath.Join(libraries, release.PluginName), OffFile("", configPath)
	line, problems := findLine(plugstack, front.Path)
	if problems == nil {
		if front.OffFile, problems = readLine(line, configPath); filepath.IsAbs(line.Path) {
			front.Path = line.Path
		}
	}
	var err error
	if front.Release, err = builtFor(front.Path); err != nil {
		problems = append(problems, check.Plugin.Fail("The plugin cannot be read: %v.", err).
			Do("Install the package commprof-slurm-RELEASE for this Slurm, or run `make install` where Slurm's headers are.")...)
	}
	return front, problems
}

func findLine(plugstack, installed string) (line slurm.Plugin, _ check.Results) {
	if plugstack == "" {
		return line, check.Plugin.Skip("Slurm's configuration is not in a usual place, " +
			"so only --job shows whether plugstack.conf lists the plugin.")
	}
	plugins, err := slurm.ReadPlugstack(plugstack)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return line, check.Plugin.Fail("Slurm's list of plugins cannot be read: %v.", err).Do("Make it a file that every user can read.")
	}
	at := slices.IndexFunc(plugins, func(p slurm.Plugin) bool { return strings.HasPrefix(filepath.Base(p.Path), "spank_commprof") })
	if at < 0 {
		return line, check.Plugin.Fail("%s does not list the plugin.", plugstack).Do("Add this line to it: optional %s", installed)
	}
	return plugins[at], nil
}

func readLine(line slurm.Plugin, configPath string) (off string, problems check.Results) {
	if line.Required {
		problems = append(problems,
			check.Plugin.Warn("The plugin is listed as required, so the next upgrade of Slurm would stop every job.").
				Do("Change required to optional in %s.", line.File)...)
	}
	if !filepath.IsAbs(line.Path) {
		problems = append(problems, check.Plugin.Warn("%s has no folder, so Slurm looks for it only in its PluginDir.", line.Path).
			Do("Give its whole path in %s.", line.File)...)
	}
	var named string
	for _, argument := range line.Arguments {
		if key, value, _ := strings.Cut(argument, "="); key == "config" {
			named = value
		} else if key == "off" {
			off = value
		}
	}
	named = cmp.Or(named, config.DefaultPath)
	if !isSameFile(named, configPath) {
		problems = append(problems, check.Plugin.Warn("The plugin reads %s, and not %s.", named, configPath).
			Do("Put config=%s on its line in %s.", configPath, line.File)...)
	}
	if off = OffFile(off, named); exists(off) {
		problems = append(problems, check.Plugin.Fail(SwitchedOff).Do("To switch it on, remove %s.", off)...)
	}
	return off, problems
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isSameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return a == b || os.SameFile(first, second)
}

// builtFor reads the number that Slurm compares with its own before it loads a plugin.
func builtFor(path string) (string, error) {
	file, err := elf.Open(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return "", err
	} else if err != nil {
		return "", fmt.Errorf("%s is not a library", path)
	}
	defer func() { _ = file.Close() }()
	symbols, _ := file.DynamicSymbols()
	for _, symbol := range symbols {
		if symbol.Name != "plugin_version" || int(symbol.Section) >= len(file.Sections) {
			continue
		}
		var value [4]byte
		section := file.Sections[symbol.Section]
		if _, err := section.ReadAt(value[:], int64(symbol.Value-section.Addr)); err == nil {
			number := file.ByteOrder.Uint32(value[:])
			return fmt.Sprintf("%d.%02d", number>>16&0xff, number>>8&0xff), nil
		}
	}
	return "", fmt.Errorf("%s is not a plugin for Slurm", path)
}

// Against judges a front by the Slurm that is to load it. It says nothing of a front that is unreadable.
func (f Front) Against(slurmRelease string) check.Results {
	switch {
	case f.Release == "" || slurmRelease == "":
		return nil
	case f.Release != slurmRelease:
		return check.Plugin.Fail("%s is built for Slurm %s, and this is Slurm %s, which skips it.", f.Path, f.Release, slurmRelease).
			Do("Install the package commprof-slurm-%s, or build the plugin against this Slurm's headers.", slurmRelease)
	default:
		return check.Plugin.Pass("It is built for Slurm %s.", f.Release)
	}
}
