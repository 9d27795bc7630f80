package symbols

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"commprof/profile"
)

// Bounds on what a job's files can cost.
const (
	mostFailures   = 5 // of helpers, after which no other is started
	mostReopenings = 16
	mostRemembered = 32 << 20 // bytes, roughly
)

// Reader unwinds and names a job's code, through one helper that it starts at the first question. It is for one goroutine.
//
// A context that ends stops only the waiting: the helper works on, and the next question waits for it.
//
// It gives the same pointer for the same object or location, until it holds mostRemembered. Then it starts afresh, and those that
// it has given stay valid.
type Reader struct {
	Meanwhile func() // if set, is called again and again while an answer is slow

	helper   Helper
	life     context.Context
	close    context.CancelFunc
	talk     *conversation
	blame    func(error) // for the request whose reply is owed, if any, should the helper fail on it
	failures int
	patience [3]time.Duration // for each verb

	culprits map[fileKey]error // files that a helper failed on
	memory
}

type fileKey struct {
	path  string
	inode uint64
}

type memory struct {
	objects    map[identity]*Object
	unreadable map[fileKey]*Object
	locations  map[locationKey]*Location
	texts      map[string]string
	weight     int
}

type locationKey struct {
	object *Object
	offset uint64
}

func newMemory() memory {
	return memory{map[identity]*Object{}, map[fileKey]*Object{}, map[locationKey]*Location{}, map[string]string{}, 0}
}

// NewReader returns a reader whose helper runs as this one's user.
func (h Helper) NewReader() *Reader {
	r := &Reader{helper: h, culprits: map[fileKey]error{}, memory: newMemory()}
	r.patience = [...]time.Duration{toOpen: 15 * time.Second, toLocate: 5 * time.Second, toName: timeLimit}
	r.life, r.close = context.WithCancel(context.Background())
	return r
}

// Close kills the helper, and does not wait for it. Any goroutine may call it.
func (r *Reader) Close() { r.close() }

// Open reads a mapped file's symbols and unwind data. It never returns nil.
func (r *Reader) Open(ctx context.Context, file Mapped) *Object {
	key := fileKey{file.name(), file.Inode}
	r.makeRoom()
	got, err := r.open(ctx, file)
	if err != nil {
		if r.unreadable[key] == nil {
			r.unreadable[key] = &Object{Module: moduleOf(r.text(key.path), file.IsProgram, nil), Err: err}
			r.weight += 256 + len(key.path)
		}
		return r.unreadable[key]
	}
	object := r.objects[got.Identity]
	if object == nil {
		object = &Object{Module: r.module(key.path, got.Module.Kind, got.Module.Library), Python: got.Python, identity: got.Identity}
		r.objects[got.Identity] = object
		r.weight += 256 + len(key.path)
	}
	object.file = file
	return object
}

func (r *Reader) open(ctx context.Context, file Mapped) (reply, error) {
	key := fileKey{file.name(), file.Inode}
	if err := r.culprits[key]; err != nil {
		return reply{}, err
	}
	return r.exchange(ctx, request{Verb: toOpen, File: file, Path: []byte(file.Path)}, func(err error) { r.culprits[key] = err })
}

// At says what lies at an offset in an object's file. It never returns nil.
func (r *Reader) At(ctx context.Context, object *Object, fileOffset uint64) *Location {
	if known := r.Known(object, fileOffset); known != nil {
		return known
	}
	r.Locate(ctx, object, []uint64{fileOffset})
	return cmp.Or(r.Known(object, fileOffset), &Location{Object: object, Address: fileOffset})
}

// Known is At without a question to the helper, and so may return nil.
func (r *Reader) Known(object *Object, fileOffset uint64) *Location {
	return r.locations[locationKey{object, fileOffset}]
}

// Locate makes many offsets known by one question. On a node whose cores are all busy, each answer waits milliseconds for its turn.
func (r *Reader) Locate(ctx context.Context, object *Object, fileOffsets []uint64) {
	r.makeRoom()
	for offsets := range slices.Chunk(fileOffsets, mostOffsets) {
		var got reply
		if object.Err == nil {
			var err error
			got, err = r.ask(ctx, object, request{Verb: toLocate, Offsets: offsets}, func(err error) { object.Err = err })
			if err != nil && ctx.Err() != nil {
				return
			}
			object.Err = cmp.Or(object.Err, err)
		}
		for i, offset := range offsets {
			location := &Location{Object: object, Address: offset} // all of an unreadable file is one function
			if i < len(got.Spots) {
				r.fill(location, got.Spots[i])
			}
			r.locations[locationKey{object, offset}] = location
			r.weight += 320
		}
	}
}

func (r *Reader) fill(location *Location, found spot) {
	location.Address, location.Start, location.Parallel, location.Rule = found.Address, found.Start, found.Parallel, found.Rule
	location.Symbol, location.function = r.text(found.Symbol), r.text(found.Function)
	if found.Kind != "" {
		location.linkedIn = new(r.module(location.Object.Module.Path, found.Kind, found.Library))
	}
}

// Name finds the lines and the inlined calls of those locations that it has not been given before.
func (r *Reader) Name(ctx context.Context, locations []*Location) {
	var objects []*Object
	unnamed, seen := map[*Object][]*Location{}, map[*Location]bool{}
	for _, location := range locations {
		if object := location.Object; !location.isNamed && !seen[location] && object.Err == nil && !object.isFatalToName {
			if unnamed[object] == nil {
				objects = append(objects, object)
			}
			unnamed[object], seen[location] = append(unnamed[object], location), true
		}
	}
	// If time runs out, the user's own code should have had it.
	for _, isOwn := range []bool{true, false} {
		for _, object := range objects {
			if (object.Module.Library == "") == isOwn {
				r.nameIn(ctx, object, unnamed[object])
			}
		}
	}
}

func (r *Reader) nameIn(ctx context.Context, object *Object, locations []*Location) {
	const mostRounds = 16
	for round := 0; len(locations) > 0 && round < mostRounds; round++ {
		asked := request{Verb: toName, File: object.file, Path: []byte(object.file.Path)}
		for _, location := range locations[:min(len(locations), mostAddresses)] {
			asked.Addresses = append(asked.Addresses, location.Address)
		}
		got, err := r.ask(ctx, object, asked, func(err error) { object.LinesErr, object.isFatalToName = err, true })
		named := r.takeCalls(got, locations[:len(asked.Addresses)])
		if object.LinesErr = err; named == 0 {
			return
		}
		locations = locations[named:]
	}
}

// takeCalls returns how many of the locations a reply has named.
func (r *Reader) takeCalls(got reply, locations []*Location) (named int) {
	text := func(index uint32) string {
		if int64(index) < int64(len(got.Texts)) {
			return r.text(got.Texts[index])
		}
		return ""
	}
	for words := got.Calls; named < len(locations) && len(words) > 0; named++ {
		count := int(min(words[0], mostInlined+1))
		if words = words[1:]; count > mostInlined || len(words) < count*callWords {
			break
		}
		calls := make([]call, count)
		for i := range calls {
			calls[i] = call{name{text(words[0]), text(words[1]), int(words[2] & math.MaxInt32)}, words[3] == 1}
			words = words[callWords:]
		}
		locations[named].calls, locations[named].isNamed = calls, true
		r.weight += 48 * count
	}
	return named
}

// ask is about an object, which the helper is told of again if need be.
func (r *Reader) ask(ctx context.Context, object *Object, asked request, blame func(error)) (reply, error) {
	asked.Identity = object.identity
	got, err := r.exchange(ctx, asked, blame)
	if err != nil || !got.IsUnknown {
		return got, err
	}
	if object.reopenings++; object.reopenings > mostReopenings {
		return reply{}, errors.New("the job's programs and libraries are too large to read them all")
	}
	if got, err = r.open(ctx, object.file); err != nil {
		return reply{}, err
	}
	if got.Identity != object.identity {
		return reply{}, errReplaced
	}
	return r.exchange(ctx, asked, blame)
}

// exchange starts a helper if there is none. One that ended between requests, as by its user's signal, is no file's fault.
func (r *Reader) exchange(ctx context.Context, asked request, blame func(error)) (reply, error) {
	if r.blame != nil {
		_, _ = r.receive(ctx) // nobody waits for it any more
	}
	for ctx.Err() == nil && r.life.Err() == nil {
		if r.failures >= mostFailures {
			return reply{}, errors.New("the process that reads the job's files has failed too often")
		}
		if r.talk == nil {
			r.talk, _ = r.helper.converse(r.life)
		}
		if r.talk != nil && r.talk.send(asked, r.patience[asked.Verb]) == nil {
			r.blame = blame
			return r.receive(ctx)
		}
		r.hangUp()
	}
	return reply{}, errNoTime
}

func (r *Reader) receive(ctx context.Context) (reply, error) {
	got, err := r.talk.receive(ctx, r.Meanwhile)
	switch {
	case errors.Is(err, errNoTime):
		return reply{}, err
	case err != nil:
		r.blame(err)
		r.hangUp()
	case got.Failure != "":
		got, err = reply{}, errors.New(clip(got.Failure))
	}
	r.blame = nil
	return got, err
}

func (r *Reader) hangUp() {
	if r.talk != nil {
		r.talk.kill()
	}
	r.talk = nil
	r.failures++
}

// module takes only a kind that a native module can have.
func (r *Reader) module(path string, kind profile.ModuleKind, name string) profile.Module {
	if kind != profile.ModuleProgram && !slices.ContainsFunc(knownLibraries, func(known library) bool { return known.kind == kind }) {
		kind = ""
	}
	return profile.Module{Path: r.text(path), Kind: profile.ModuleKind(r.text(string(kind))), Library: r.text(name)}
}

// text bounds and interns a name.
func (m *memory) text(text string) string {
	known, isKnown := m.texts[text[:min(len(text), nameLimit)]]
	if !isKnown {
		known = clip(text)
		m.texts[known] = known
		m.weight += 64 + len(known)
	}
	return known
}

func (m *memory) makeRoom() {
	if m.weight > mostRemembered {
		*m = newMemory()
	}
}
