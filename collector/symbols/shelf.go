package symbols

import (
	"errors"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// Shelf is the room on a disk that all jobs' copies share.
type Shelf struct {
	folder       string
	most, forJob int64
	spare        func() int64

	mutex           sync.Mutex
	used, unwritten int64
}

// NewShelf returns one for so many bytes in all, and for each job. Spare says how much more the folder's disk can give now.
func NewShelf(folder string, most, forJob int64, spare func() int64) *Shelf {
	return &Shelf{folder: folder, most: most, forJob: forJob, spare: spare}
}

func (s *Shelf) take(bytes int64) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	fits := s.used+bytes <= s.most && s.unwritten+bytes <= s.spare()
	if fits {
		s.used, s.unwritten = s.used+bytes, s.unwritten+bytes
	}
	return fits
}

// settle notes that the disk's own count now has all that it will have of some bytes that were taken.
func (s *Shelf) settle(bytes int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unwritten -= bytes
}

func (s *Shelf) drop(made fileCopy) {
	if made.file != nil {
		_ = made.file.Truncate(0) // the user may have kept it open
		_ = made.file.Close()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.used -= made.bytes
}

// sizeDigits start a helper's answer, so that a copy has its room before any of it is written.
const sizeDigits = 20

var errNoRoom = errors.New("no room for the copy")

// arrival writes a helper's answer to the shelf.
type arrival struct {
	shelf *Shelf
	limit int64

	mutex sync.Mutex // a helper that has hung may write after the end
	size  []byte
	made  fileCopy
	body  *cappedWriter
	err   error
}

func (a *arrival) Write(data []byte) (int, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	digits := min(len(data), sizeDigits-len(a.size))
	if a.size = append(a.size, data[:digits]...); a.err == nil && digits > 0 && len(a.size) == sizeDigits {
		a.err = a.begin()
	}
	if a.err == nil && digits < len(data) {
		_, a.err = a.body.Write(data[digits:])
	}
	return len(data), a.err
}

func (a *arrival) begin() error {
	bytes, err := strconv.ParseInt(string(a.size), 10, 64)
	if err != nil || bytes <= 0 || bytes > a.limit || !a.shelf.take(bytes) {
		return errNoRoom
	}
	a.made.bytes = bytes
	if a.made.file, err = os.OpenFile(a.shelf.folder, unix.O_TMPFILE|os.O_WRONLY, 0); err != nil {
		return err
	}
	a.body = &cappedWriter{a.made.file, bytes}
	return a.made.file.Chmod(0o444) // a helper opens it anew, as the user
}

// end takes the helper's outcome, and returns the copy if there is one. To have no room is no failure.
func (a *arrival) end(err error) (fileCopy, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if errors.Is(a.err, errNoRoom) {
		return fileCopy{}, nil
	}
	err, a.err = errors.Join(err, a.err), os.ErrClosed
	defer a.shelf.settle(a.made.bytes)
	if err != nil {
		a.shelf.drop(a.made)
		return fileCopy{}, err
	}
	return a.made, nil
}
