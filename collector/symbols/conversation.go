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

	// Of the reply that is owed.
	line     []byte
	limit    int
	patience time.Duration
	due      time.Time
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
	return &conversation{requests: requests, replies: replies, lines: bufio.NewReader(replies), kill: kill}, nil
}

var (
	errHelperFailed = errors.New("the process that read it failed")
	errNoTime       = errors.New("there was no time left to read it")
)

// send fails if the helper has ended or stopped before the request.
func (c *conversation) send(asked request, patience time.Duration) error {
	c.line, c.limit, c.patience, c.due = nil, shortReplyLimit*max(1, len(asked.Offsets)), patience, time.Now().Add(patience)
	if asked.Verb == toName {
		c.limit = namesReplyLimit
	}
	_ = c.requests.SetWriteDeadline(c.due) // it fails only if the write will
	return json.NewEncoder(c.requests).Encode(asked)
}

// receive can be called again after errNoTime, which means that the context has ended.
func (c *conversation) receive(ctx context.Context, meanwhile func()) (got reply, err error) {
	defer context.AfterFunc(ctx, func() { _ = c.replies.SetReadDeadline(time.Now()) })()
	due := time.Now().Add(max(time.Until(c.due), 50*time.Millisecond)) // a reply that came in time may be fetched late
	for len(c.line) <= c.limit {
		const moment = 20 * time.Millisecond
		if _ = c.replies.SetReadDeadline(time.Now().Add(min(time.Until(due), moment))); ctx.Err() != nil {
			return got, errNoTime
		}
		part, err := c.lines.ReadSlice('\n')
		c.line = append(c.line, part...)
		switch isLate := errors.Is(err, os.ErrDeadlineExceeded); {
		case err == nil && json.Unmarshal(c.line, &got) == nil:
			c.line = nil
			return got, nil
		case isLate && !time.Now().Before(due):
			return got, fmt.Errorf("reading it took longer than %v", c.patience)
		case !isLate && !errors.Is(err, bufio.ErrBufferFull):
			return reply{}, errHelperFailed
		case isLate && meanwhile != nil:
			meanwhile()
		}
	}
	return got, errHelperFailed
}
