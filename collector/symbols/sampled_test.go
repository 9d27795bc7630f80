package symbols

import (
	byteorder "encoding/binary"
	"fmt"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/unwind"
	"commprof/profile"
	"commprof/test/rig"
)

// bench builds and samples real programs.
type bench struct {
	rig.Shell
	reader  *Reader
	unloads bool // the program has had libraries that it no longer has at its end
}

func newBench(t testing.TB) bench {
	b := bench{Shell: rig.NewShell(t), reader: NewHelper(os.Args[0], serveWord).NewReader()}
	t.Cleanup(b.reader.Close)
	return b
}

func source(name string) string { return rig.Path("collector", "symbols", "testdata", name) }

func (b bench) path(name string) string { return filepath.Join(b.Folder, name) }

func (b bench) read(path string) string {
	content, err := os.ReadFile(path)
	rig.Check(b.T, err)
	return string(content)
}

// build makes the file "program".
func (b bench) build(command, name string) {
	b.Must(append(strings.Fields(command), "-O2", "-fomit-frame-pointer", "-o", "program", source(name))...)
}

type mapping struct {
	start, end, offset uint64
	file               Mapped
	object             *Object
}

func mappingsIn(maps string, process int) (code []mapping) {
	for line := range strings.Lines(maps) {
		var m mapping
		var rights, device string
		_, _ = fmt.Sscanf(line, "%x-%x %s %x %s %d", &m.start, &m.end, &rights, &m.offset, &device, &m.file.Inode)
		if at := strings.IndexAny(line, "/["); at > 0 && strings.Contains(rights, "x") {
			m.file.Path, m.file.Process, m.file.Seen = strings.TrimSpace(line[at:]), process, time.Now()
			m.file.IsProgram = !strings.Contains(m.file.Path, ".so") && m.file.Path != vdsoPath
			code = append(code, m)
		}
	}
	return code
}

type stack struct {
	locations []*Location
	cut       profile.Cut
}

func (b bench) walk(code []mapping, registers unwind.Registers, bytes []byte) (found stack) {
	found.cut = unwind.Walk(registers, bytes, func(address, _ uint64) *unwind.Rule {
		at := slices.IndexFunc(code, func(m mapping) bool { return m.start <= address && address < m.end })
		if at < 0 {
			if !b.unloads {
				b.T.Errorf("a frame outside all code, at %#x, beyond %s", address, found)
			}
			return nil
		}
		if code[at].object == nil {
			code[at].object = b.reader.Open(b.T.Context(), code[at].file)
		}
		location := b.reader.At(b.T.Context(), code[at].object, address-code[at].start+code[at].offset)
		found.locations = append(found.locations, location)
		return &location.Rule
	})
	return found
}

// sample runs a command, and unwinds its stacks once it has ended.
func (b bench) sample(command ...string) (stacks []stack) {
	b.Must("gcc", "-O2", "-shared", "-fPIC", "-o", "sampler.so", source("sampler.c"))
	b.Must(append([]string{"env", "LD_PRELOAD=" + b.path("sampler.so")}, command...)...)
	return b.samples()
}

func (b bench) samples() (stacks []stack) {
	code, registers := mappingsIn(b.read(b.path("maps")), 0), 8*bits.OnesCount64(unwind.PerfMask)
	for rest := []byte(b.read(b.path("samples"))); len(rest) > 0; {
		record := rest[8:][:byteorder.NativeEndian.Uint64(rest)]
		stacks, rest = append(stacks, b.walk(code, unwind.FromPerf(record), record[registers:])), rest[8+len(record):]
	}
	return stacks
}

func (b bench) name(stacks []stack) []stack {
	var all []*Location
	for _, each := range stacks {
		all = append(all, each.locations...)
	}
	b.reader.Name(b.T.Context(), all)
	return stacks
}

func (s stack) frames() (frames []profile.Frame) {
	for _, location := range s.locations {
		frames = append(frames, location.Frames()...)
	}
	return frames
}

// String gives the program's own frames, as in "inner:3+ outer:9 region:4|", with a plus for inlined and a bar for parallel.
func (s stack) String() string {
	var words []string
	for _, frame := range s.frames() {
		if frame.MayBeOwn() && filepath.Base(frame.Module.Path) == "program" {
			marks := map[bool]string{true: "+"}[frame.Inlined] + map[bool]string{true: "|"}[frame.Parallel]
			words = append(words, fmt.Sprintf("%s:%d%s", frame.Function, frame.Line, marks))
		}
	}
	return strings.Join(words, " ")
}

const patient = time.Minute

// startWaiting runs chain.c's program until the test ends.
func (b bench) startWaiting(command ...string) (pid int) {
	process := exec.CommandContext(b.T.Context(), command[0], append(command[1:], "wait")...)
	_, err := process.StdinPipe()
	rig.Check(b.T, err)
	output, err := process.StdoutPipe()
	rig.Check(b.T, err)
	rig.Check(b.T, process.Start())
	b.T.Cleanup(func() { _ = process.Wait() })
	_, err = output.Read(make([]byte, 1))
	rig.Check(b.T, err)
	return process.Process.Pid
}

func (b bench) codeOf(pid int) []mapping {
	return mappingsIn(b.read(fmt.Sprintf("/proc/%d/maps", pid)), pid)
}

// mapped is a file of a process that has gone.
func (b bench) mapped(path string) Mapped {
	var file unix.Stat_t
	rig.Check(b.T, unix.Stat(path, &file))
	return Mapped{Path: path, Inode: file.Ino, IsProgram: !strings.Contains(path, ".so"), Seen: time.Now()}
}

func (b bench) open(path string) *Object { return b.reader.Open(b.T.Context(), b.mapped(path)) }

// atSymbol relies on the linker, which puts code at the same offset in the file as in memory.
func (b bench) atSymbol(object *Object, symbol string) *Location {
	address, err := examine(object.Module.Path, func(file binary) uint64 {
		found := telltales{}
		file.find(map[string]bool{symbol: true}, found)
		return found[symbol]
	})
	rig.Check(b.T, err)
	return b.reader.At(b.T.Context(), object, address)
}
