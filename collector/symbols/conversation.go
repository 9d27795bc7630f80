package symbols

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"
)

// conversation is root's end of the pipes to one resident helper.
type conversation struct {
	requests, replies *os.File
	lines             *bufio.Reader
	kill              context.CancelFunc
}

// converse starts a helper, which is killed when the context ends.
func (h Helper) converse(ctx context.Context) (*conversation, error) {
	if len(h.argv) == 0 {
		return nil, errors.New("there is no helper")
	}
	input, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, output, err := os.Pipe()
	if err != nil {
		closeAll([]*os.File{input, requests})
		return nil, err
	}
	defer closeAll([]*os.File{input, output})
	ctx, kill := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { closeAll([]*os.File{requests, replies}) })
	process := h.command(ctx)
	process.Stdin, process.Stdout = input, output
	if err = json.NewEncoder(requests).Encode(question{Resident: true}); err == nil {
		err = process.Start()
	}
	if err != nil {
		kill()
		return nil, err
	}
	go func() { _ = process.Wait() }() // not even SIGKILL ends a process that waits for a hung file system
	return &conversation{requests, replies, bufio.NewReader(replies), kill}, nil
}

// exchange leaves the conversation of no use if it fails.
func (c *conversation) exchange(ctx context.Context, asked request, patience time.Duration, limit int) (got reply, err error) {
	defer context.AfterFunc(ctx, c.kill)()
	deadline := time.Now().Add(patience)
	_, _ = c.requests.SetWriteDeadline(deadline), c.replies.SetReadDeadline(deadline) // they fail only if the pipes are closed
	var line []byte
	if err = json.NewEncoder(c.requests).Encode(asked); err == nil {
		line, err = c.readLine(limit)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return got, fmt.Errorf("reading it took longer than %v", patience)
	case err != nil || json.Unmarshal(line, &got) != nil:
		return reply{}, errors.New("the process that read it failed")
	}
	return got, nil
}

func (c *conversation) readLine(limit int) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull) && len(line) <= limit; {
		var part []byte
		part, err = c.lines.ReadSlice('\n')
		line = append(line, part...)
	}
	return line, err
}
