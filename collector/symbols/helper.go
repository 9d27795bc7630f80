// Package symbols reads users' binaries, to name call sites, to unwind and name samples, and to explain why a program went unseen.
//
// A rank can name any file, and the collector is root. So the reading happens in
// a helper process that runs as the job's owner, under limits, and whose
// answer is trusted no more than a segment.
package symbols

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"commprof/profile"
	"commprof/profile/reason"
)

const (
	timeLimit   = 30 * time.Second
	memoryLimit = 4 << 30
	answerLimit = 16 << 20
	nameLimit   = 1024
	gapLimit    = 256
	perUser     = 4 // helpers at once
	firstLent   = 3 // the descriptor of the first file that a helper is lent
)

// Helper starts a process that calls Serve.
type Helper struct {
	argv   []string
	user   *syscall.Credential
	turns  *sync.Map // a channel for each user
	copies *Copies
	named  *named
}

type question struct {
	Sites   []profile.Site `json:"sites,omitempty"`
	Command Command        `json:"command,omitzero"`
	Search  Search         `json:"search,omitzero"`
	Paths   []string       `json:"paths,omitempty"`
	Copies  []string       `json:"copies,omitempty"` // the build ids of the files that it is lent

	CopyLimit int64 `json:"copy_limit,omitempty"` // if set, it is lent the socket of offers, and answers with the next one's size and bytes
	Resident  bool  `json:"resident,omitempty"`   // if set, a Reader's requests follow
}

type answer struct {
	Names []name          `json:"names,omitempty"` // one for each site
	Gaps  []profile.Gap   `json:"gaps,omitempty"`
	Files map[string]bool `json:"files,omitempty"` // see MarkUnprobed
	Exist []bool          `json:"exist,omitempty"` // one for each path
}

// NewHelper returns a helper that runs argv as the current user.
func NewHelper(argv ...string) Helper {
	return Helper{argv: argv, turns: &sync.Map{}, named: newNamed()}
}

// As returns a helper that runs as another user.
func (h Helper) As(user *syscall.Credential) Helper {
	h.user = user
	return h
}

// InGroup returns a helper whose main group is another of its user's. A user can take a helper over, so it gets no other.
func (h Helper) InGroup(group uint32) (member Helper, isMember bool) {
	if h.user == nil {
		return h, int(group) == os.Getegid()
	}
	user := *h.user
	user.Gid = group
	return h.As(&user), group == h.user.Gid || slices.Contains(user.Groups, group)
}

func (h Helper) ask(ctx context.Context, asked question, lent ...*os.File) (answer, error) {
	var output bytes.Buffer
	limit := min((len(asked.Sites)+gapLimit)*4*nameLimit, answerLimit)
	if err := h.run(ctx, asked, &cappedWriter{&output, int64(limit)}, lent); err != nil {
		return answer{}, err
	}
	var got answer
	if err := json.Unmarshal(output.Bytes(), &got); err != nil {
		return answer{}, err
	}
	return got.clipped(), nil
}

// run closes the files that it lends.
func (h Helper) run(ctx context.Context, asked question, output io.Writer, lent []*os.File) error {
	defer closeAll(lent)
	input, err := json.Marshal(asked)
	if err != nil {
		return err
	}
	_, release, err := h.inTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	process := h.command(ctx)
	process.Stdin, process.Stdout, process.ExtraFiles, process.WaitDelay = bytes.NewReader(input), output, lent, time.Second
	if err = process.Start(); err == nil {
		// Not even SIGKILL ends a process that waits for a hung file system.
		ended := make(chan error, 1)
		go func() { ended <- process.Wait() }()
		select {
		case err = <-ended:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("it took longer than %v", timeLimit)
	}
	return err
}

func (h Helper) command(ctx context.Context) *exec.Cmd {
	process := exec.CommandContext(ctx, h.argv[0], h.argv[1:]...)
	process.Env, process.Dir = []string{"GOMAXPROCS=1"}, "/"
	process.SysProcAttr = &syscall.SysProcAttr{Credential: h.user, Setsid: true}
	return process
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// inTurn waits until the user may have another helper, and returns one that need not wait again.
func (h Helper) inTurn(ctx context.Context) (_ Helper, release func(), _ error) {
	if h.user == nil || h.turns == nil {
		return h, func() {}, nil
	}
	entry, _ := h.turns.LoadOrStore(h.user.Uid, make(chan struct{}, perUser))
	turns, _ := entry.(chan struct{})
	select {
	case turns <- struct{}{}:
		h.turns = nil
		return h, func() { <-turns }, nil
	case <-ctx.Done():
		return h, nil, ctx.Err()
	}
}

// clipped bounds an answer, as each name is repeated for every use of its site.
func (a answer) clipped() answer {
	for i, found := range a.Names {
		a.Names[i] = name{clip(found.Function), clip(found.File), found.Line}
	}
	maps.DeleteFunc(a.Files, func(key string, _ bool) bool { return len(key) > nameLimit })
	a.Gaps = slices.DeleteFunc(a.Gaps[:min(len(a.Gaps), gapLimit)], func(gap profile.Gap) bool {
		return gap.Reason != reason.StaticMPI && gap.Reason != reason.ModuleUnreadable
	})
	for i, gap := range a.Gaps {
		a.Gaps[i] = profile.Gap{Reason: gap.Reason, Name: clip(gap.Name), Detail: clip(gap.Detail)}
	}
	return a
}

func clip(text string) string { return strings.Clone(text[:min(len(text), nameLimit)]) }

type cappedWriter struct {
	to   io.Writer
	left int64
}

func (w *cappedWriter) Write(data []byte) (int, error) {
	if w.left -= int64(len(data)); w.left < 0 {
		return 0, errors.New("the answer is too long")
	}
	return w.to.Write(data)
}

// Serve is the helper's side: it limits its own process, and answers one question, or all of a Reader's.
func Serve(in io.Reader, out io.Writer) error {
	// Either call fails only if the limit is lower already.
	_ = unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryLimit, Max: memoryLimit})
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // the first to go if memory runs out
	var asked question
	questions := json.NewDecoder(in)
	if err := questions.Decode(&asked); err != nil {
		return err
	}
	if asked.Resident {
		return reside(questions, out)
	}
	if asked.CopyLimit > 0 {
		return copyOffered(out, asked.CopyLimit)
	}
	got := nameSites(asked.Sites, asked.Copies...)
	got.Gaps = append(got.Gaps, asked.Command.obstacles()...)
	got.Files, got.Exist = asked.Search.run(), lookFor(asked.Paths)
	return json.NewEncoder(out).Encode(got.clipped())
}
