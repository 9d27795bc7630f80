package slurm

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Plugin is a line of plugstack.conf.
type Plugin struct {
	File, Path string // the one with the line, and the plugin's
	Required   bool
	Arguments  []string
}

// Plugstack is the path of the controller's plugstack.conf.
func (s Settings) Plugstack() string {
	path := cmp.Or(s["PlugStackConfig"], "plugstack.conf")
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(cmp.Or(s["SLURM_CONF"], "/etc/slurm/slurm.conf")), path)
}

// LocalPlugstack finds this host's plugstack.conf without asking the controller. It is empty if it cannot tell.
func LocalPlugstack() string {
	for _, path := range []string{
		os.Getenv("SLURM_CONF"), "/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
		"/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf",
	} {
		text, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		settings := Settings{"SLURM_CONF": path}
		if named := regexp.MustCompile(`(?im)^\s*PlugStackConfig=([^\s#]+)`).FindSubmatch(text); named != nil {
			settings["PlugStackConfig"] = string(named[1])
		} else if _, err := os.Stat(settings.Plugstack()); err != nil && regexp.MustCompile(`(?im)^\s*include\s`).Match(text) {
			return "" // an included file may name it
		}
		return settings.Plugstack()
	}
	return ""
}

// ReadPlugstack follows includes, as Slurm does.
func ReadPlugstack(file string) ([]Plugin, error) { return readPlugstack(file, 0) }

func readPlugstack(file string, depth int) (plugins []Plugin, err error) {
	if depth > 10 {
		return nil, fmt.Errorf("%s includes itself", file)
	}
	text, err := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		if words[0] != "include" {
			plugins = append(plugins, Plugin{File: file, Path: words[1], Required: words[0] == "required", Arguments: words[2:]})
			continue
		}
		if !filepath.IsAbs(words[1]) {
			words[1] = filepath.Join(filepath.Dir(file), words[1])
		}
		included, _ := filepath.Glob(words[1])
		for _, other := range included {
			more, err := readPlugstack(other, depth+1)
			if err != nil {
				return nil, err
			}
			plugins = append(plugins, more...)
		}
	}
	return plugins, err
}
