package symbols

import (
	"bytes"
	"hash/crc32"
	"io"
	"path/filepath"
)

const debugRoot = "/usr/lib/debug"

// origin is where a file was found: at a path below a root, which is a process's own or else empty.
type origin struct{ root, path string }

// withSeparateDebug applies a function to the file of debugging information that belongs to a binary, if there is one.
func (b binary) withSeparateDebug(from origin, read func(binary)) {
	id := b.buildID()
	link, checksum := b.debugLink()
	var paths []string
	if len(id) >= 4 {
		path := filepath.Join(debugRoot, ".build-id", id[:2], id[2:]+".debug")
		paths = append(paths, from.root+path, path)
	}
	if folder := filepath.Dir(from.path); link != "" {
		for _, place := range []string{folder, folder + "/.debug", debugRoot + folder} {
			if path := filepath.Join(place, link); path != from.path {
				paths = append(paths, from.root+path)
			}
		}
	}
	for _, path := range paths {
		wasRead, _ := examine(path, func(file binary) bool {
			// A build id spares reading the whole file.
			belongs := file.buildID() == id && (id != "" || file.checksum() == checksum)
			if belongs {
				read(file)
			}
			return belongs
		})
		if wasRead {
			return
		}
	}
}

func (b binary) debugLink() (name string, checksum uint32) {
	if section := b.Section(".gnu_debuglink"); section != nil && section.Size < nameLimit {
		if content, err := section.Data(); err == nil && len(content) > 4 {
			link, _, _ := bytes.Cut(content, []byte{0})
			return string(link), b.ByteOrder.Uint32(content[len(content)-4:])
		}
	}
	return "", 0
}

func (b binary) checksum() uint32 {
	hash := crc32.NewIEEE()
	_, _ = io.Copy(hash, io.NewSectionReader(b.content, 0, b.size)) // a file that cannot be read matches nothing
	return hash.Sum32()
}
