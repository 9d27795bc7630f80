package tune

import (
	"io"
	"math"
	"os"
	"sync"
)

// input gives every run the same standard input. It reads only as far as a run does, since a pipe may never be closed.
type input struct {
	chunks <-chan []byte
	kept   *os.File // what has been read so far
	lost   error    // why it is not all there
}

func newInput(source *os.File, folder string) (*input, error) {
	kept, err := os.CreateTemp(folder, "input")
	if err != nil {
		return nil, err
	}
	chunks := make(chan []byte)
	go func() {
		defer close(chunks)
		for err := error(nil); err == nil && source != nil; {
			chunk, length := make([]byte, 64<<10), 0
			if length, err = source.Read(chunk); length > 0 {
				chunks <- chunk[:length]
			}
		}
	}()
	return &input{chunks: chunks, kept: kept}, os.Remove(kept.Name())
}

// replay returns the input from its start. `end` must be called before the next.
func (in *input) replay() (stdin *os.File, end func(), err error) {
	if in.lost != nil {
		return nil, nil, in.lost
	}
	stdin, feed, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	var feeding sync.WaitGroup
	ended := make(chan struct{})
	feeding.Go(func() {
		defer func() { _ = feed.Close() }()
		for _, err := io.Copy(feed, io.NewSectionReader(in.kept, 0, math.MaxInt64)); err == nil && in.lost == nil; {
			select {
			case <-ended:
				return
			case chunk, more := <-in.chunks:
				if !more {
					return
				}
				_, in.lost = in.kept.Write(chunk)
				_, err = feed.Write(chunk)
			}
		}
	})
	return stdin, func() {
		close(ended)
		_, _ = stdin.Close(), feed.Close()
		feeding.Wait()
	}, nil
}

func (in *input) close() { _ = in.kept.Close() }
