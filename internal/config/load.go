package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"commprof/internal/tomlfile"
)

// Load reads the named file. With no name it reads DefaultPath, which may be absent.
func Load(path string) (*Config, error) {
	c := Defaults()
	if path != "" {
		c.Path = path
	}
	data, err := os.ReadFile(c.Path)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	return Parse(c.Path, string(data))
}

// Parse reads a file's text. The path is for messages. UTF-16 is refused, as the plugin's C front would overlook a policy in it.
func Parse(path, source string) (*Config, error) {
	c := Defaults()
	c.Path = path
	err := tomlfile.Read(path, source, func(top *tomlfile.Table) {
		for key, set := range c.settings() {
			top.Bind(key, set)
		}
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Check says what is wrong with a value for a key that exists.
func Check(key string, value any) error { return Defaults().settings()[key](value) }
