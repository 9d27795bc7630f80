package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"commprof/analysis/machine"
	"commprof/internal/textfile"
)

// Load reads a model's file.
func Load(path string) (*machine.Model, error) {
	const largest = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the model: %w", err)
	}
	defer func() { _ = file.Close() }()
	source, err := io.ReadAll(io.LimitReader(textfile.Reader(file), largest+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the model: %w", err)
	}
	if len(source) > largest {
		return nil, fmt.Errorf("%s: the file is too large to be a model", path)
	}
	return machine.Parse(path, string(source))
}

// Find takes a preset's name, or else a file's.
func Find(name string) (*machine.Model, error) {
	if preset := machine.Preset(strings.ToLower(name)); preset != nil {
		return preset, nil
	}
	model, err := Load(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--model: there is no file or preset %q; the presets are %s", name, machine.PresetNames())
	}
	if err == nil {
		model.Name = cmp.Or(model.Name, filepath.Base(name))
	}
	return model, err
}
