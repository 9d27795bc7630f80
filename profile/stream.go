package profile

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// DecodeStream is Decode for what can be read only once. A large profile goes through a nameless file, so that its traces take no memory.
func DecodeStream(in io.Reader) (*Profile, error) {
	const inMemory, most = 8 << 20, MostBytes + 2*MostTraceBytes
	start, err := io.ReadAll(io.LimitReader(in, inMemory))
	if err != nil {
		return nil, fmt.Errorf("the profile is cut short: %w", err)
	}
	if _, _, err := readFirstLine(bytes.NewReader(start)); err != nil || len(start) < inMemory {
		return Decode(bytes.NewReader(start))
	}
	file, err := os.CreateTemp("", "commprof-")
	if err == nil {
		_ = os.Remove(file.Name())
		_, err = io.Copy(file, io.MultiReader(bytes.NewReader(start), io.LimitReader(in, most)))
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("cannot copy a large profile to the folder for temporary files ($TMPDIR): %w", err)
	}
	return Decode(file)
}
