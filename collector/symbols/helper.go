// Package symbols reads users' binaries, to name call sites and to explain why a program went unseen.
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
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"commprof/internal/profile"
)

const (
	timeLimit   = 30 * time.Second
	memoryLimit = 4 << 30
	answerLimit = 32 << 20
)

// Helper starts a process that calls Serve.
type Helper struct {
	argv []string
	user *syscall.Credential
}

type question struct {
	Sites   []profile.Site `json:"sites,omitempty"`
	Command Command        `json:"command,omitzero"`
}

type answer struct {
	Names []name        `json:"names,omitempty"` // one for each site
	Gaps  []profile.Gap `json:"gaps,omitempty"`
}

type name struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// NewHelper returns a helper that runs argv as the current user.
func NewHelper(argv ...string) Helper { return Helper{argv: argv} }

// As returns a helper that runs as another user.
func (h Helper) As(user *syscall.Credential) Helper { return Helper{argv: h.argv, user: user} }

// Name fills in the function, file and line of the worlds' sites, and says what it could not name.
func (h Helper) Name(ctx context.Context, worlds []*profile.World) []profile.Gap {
	var asked question
	var sites []*profile.Site
	index := map[profile.Site]int{}
	for _, world := range worlds {
		for _, site := range world.Sites() {
			if site.Module == "" {
				continue
			}
			sites = append(sites, site)
			if _, seen := index[*site]; !seen {
				index[*site] = len(asked.Sites)
				asked.Sites = append(asked.Sites, *site)
			}
		}
	}
	if len(sites) == 0 {
		return nil
	}
	got, err := h.ask(ctx, asked)
	if err == nil && len(got.Names) != len(asked.Sites) {
		err = errors.New("the answer does not match the question")
	}
	if err != nil {
		return []profile.Gap{{What: "The names of call sites", Why: fmt.Sprintf("Reading the program's symbols failed: %v.", err)}}
	}
	for _, site := range sites {
		found := got.Names[index[*site]]
		site.Function, site.File, site.Line = found.Function, found.File, found.Line
	}
	return got.Gaps
}

// Inspect says whether a command runs MPI in a way that the probe cannot see.
func (h Helper) Inspect(ctx context.Context, command Command) []profile.Gap {
	if len(command.Words) == 0 {
		return nil
	}
	got, _ := h.ask(ctx, question{Command: command}) // without an answer the report gives the general reasons
	return got.Gaps
}

func (h Helper) ask(ctx context.Context, asked question) (answer, error) {
	input, err := json.Marshal(asked)
	if err != nil {
		return answer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	process := exec.CommandContext(ctx, h.argv[0], h.argv[1:]...)
	process.Env, process.Dir, process.Stdin = []string{"GOMAXPROCS=1"}, "/", bytes.NewReader(input)
	process.SysProcAttr = &syscall.SysProcAttr{Credential: h.user, Setsid: true}
	process.WaitDelay = time.Second
	output := &cappedBuffer{}
	process.Stdout = output
	if err := process.Run(); err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("it took longer than %v", timeLimit)
		}
		return answer{}, err
	}
	var got answer
	if err := json.Unmarshal(output.data, &got); err != nil {
		return answer{}, err
	}
	return got, nil
}

type cappedBuffer struct{ data []byte }

func (b *cappedBuffer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > answerLimit {
		return 0, errors.New("the answer is too long")
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

// Serve is the helper's side: it limits its own process, and answers one question.
func Serve(in io.Reader, out io.Writer) error {
	// Either call fails only if the limit is lower already.
	_ = unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryLimit, Max: memoryLimit})
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	var asked question
	if err := json.NewDecoder(in).Decode(&asked); err != nil {
		return err
	}
	got := nameSites(asked.Sites)
	got.Gaps = append(got.Gaps, asked.Command.obstacles()...)
	return json.NewEncoder(out).Encode(got)
}
