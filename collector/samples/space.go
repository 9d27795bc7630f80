package samples

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strconv"
	"time"
	"unsafe"

	"commprof/collector/symbols"
)

const mostMappings = 4096

// space is the code that a process has mapped.
type space struct {
	mappings []mapping // by address
	listed   time.Duration
	program  string // the path of its executable, if that is known
}

type mapping struct {
	start, end, offset, inode uint64
	path                      string
	object                    *symbols.Object // once a frame has been in it
}

// add puts a mapping in the place of those that it overlaps.
func (s *space) add(m mapping) {
	from := sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].end > m.start })
	to := sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].start >= m.end })
	var replacements []mapping
	if from < to && s.mappings[from].start < m.start {
		before := s.mappings[from]
		before.end, replacements = m.start, make([]mapping, 0, 3)
		replacements = append(replacements, before)
	}
	replacements = append(replacements, m)
	if from < to && s.mappings[to-1].end > m.end {
		after := s.mappings[to-1]
		after.start, after.offset = m.end, after.offset+m.end-after.start
		replacements = append(replacements, after)
	}
	if m.start < m.end && len(s.mappings) < mostMappings {
		s.mappings = slices.Replace(s.mappings, from, to, replacements...)
	}
}

func (s *space) find(address uint64) *mapping {
	at := sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].end > address })
	if at == len(s.mappings) || address < s.mappings[at].start {
		return nil
	}
	return &s.mappings[at]
}

// list reads a living process's mappings. Perf tells of later ones, but not if its ring is full or their thread is not sampled.
// It returns their weight.
func (s *space) list(folder procFile, now time.Duration) int {
	const pause, mostBytes = time.Second, 4 << 20
	if s.listed != 0 && now-s.listed < pause {
		return 0
	}
	s.listed = now
	mappings := parseMappings(folder.readAll("maps", mostBytes))
	if len(mappings) == 0 {
		return 0
	}
	for i, m := range mappings {
		if old := s.find(m.start); old != nil && old.start == m.start && old.inode == m.inode {
			mappings[i].object = old.object
		}
	}
	s.mappings, s.program = mappings, string(folder.link("exe", make([]byte, 4096)))
	return s.weight()
}

func (m mapping) weight() int { return int(unsafe.Sizeof(m)) + len(m.path) }

func (s *space) weight() (sum int) {
	for _, m := range s.mappings {
		sum += m.weight()
	}
	return sum
}

// boundSpaces forgets the mappings that take too much memory. Those of living processes are listed again when they are needed.
func (s *sampler) boundSpaces() {
	const mostBytes = 32 << 20
	if s.mapped < 2*mostBytes {
		return
	}
	var all []*space
	for _, p := range s.processes {
		all = append(all, p.space)
	}
	for _, p := range s.passing {
		all = append(all, p.space)
	}
	s.mapped = 0
	for _, each := range all {
		if s.mapped += each.weight(); s.mapped > mostBytes {
			s.mapped, *each = s.mapped-each.weight(), space{listed: s.now}
		}
	}
}

// parseMappings keeps the executable ones of proc_pid_maps(5), whose lines are "start-end rights offset device inode path".
func parseMappings(text []byte) (mappings []mapping) {
	for line := range bytes.Lines(text) {
		if at := bytes.IndexByte(line, ' ') + 3; at >= len(line) || line[at] != 'x' || len(mappings) == mostMappings {
			continue
		}
		fields := bytes.SplitN(bytes.TrimSuffix(line, []byte("\n")), []byte(" "), 6)
		if len(fields) < 6 {
			continue
		}
		number := func(text []byte, base int) uint64 {
			value, _ := strconv.ParseUint(string(text), base, 64)
			return value
		}
		start, end, _ := bytes.Cut(fields[0], []byte("-"))
		mappings = append(mappings, mapping{
			start: number(start, 16), end: number(end, 16), offset: number(fields[2], 16), inode: number(fields[4], 10),
			path: string(bytes.TrimLeft(fields[5], " ")),
		})
	}
	slices.SortFunc(mappings, func(a, b mapping) int { return cmp.Compare(a.start, b.start) })
	return mappings
}
