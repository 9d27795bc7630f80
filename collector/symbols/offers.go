package symbols

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
)

// offers is the socket to which ranks send a file's build id, with a handle on the file. The user can send a handle whose closing never
// ends, so any call but isWaiting may block for good, and a job's collection waits for none.
type offers struct {
	file *os.File
	raw  syscall.RawConn
}

const longestOffer = 2 * len(segment.Module{}.BuildID)

// listen makes the socket in the folder above the job's, where the user cannot swap it for a link, and then moves it in.
func listen(jobFolder string) (*offers, error) {
	above, err := os.Open(filepath.Dir(jobFolder))
	if err != nil {
		return nil, err
	}
	defer func() { _ = above.Close() }()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	o := &offers{file: os.NewFile(uintptr(fd), segment.OffersSocket)}
	path := filepath.Join(descriptorPath(int(above.Fd())), segment.OffersSocket) // short enough for a socket
	_ = os.Remove(path)
	_ = os.Mkdir(jobFolder, 0o700) // the collector may be ahead of the plugin, which then gives it to the user
	o.raw, err = o.file.SyscallConn()
	// The job's folder keeps other users out.
	err = errors.Join(err, unix.Bind(fd, &unix.SockaddrUnix{Name: path}), os.Chmod(path, 0o666),
		os.Rename(path, filepath.Join(jobFolder, segment.OffersSocket)))
	if err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

func receive(socket uintptr, flags int) (buildID string, isWaiting bool) {
	var text [longestOffer]byte
	length, _, err := unix.Recvfrom(int(socket), text[:], flags|unix.MSG_DONTWAIT)
	return string(text[:max(length, 0)]), err == nil
}

// await returns once an offer is waiting, or the socket is closed. It leaves the offer there.
func (o *offers) await() (buildID string, isOpen bool) {
	err := o.raw.Read(func(socket uintptr) (isWaiting bool) {
		buildID, isWaiting = receive(socket, unix.MSG_PEEK)
		return isWaiting
	})
	return buildID, err == nil
}

func (o *offers) isWaiting() bool {
	asked := []unix.PollFd{{Events: unix.POLLIN}}
	_ = o.raw.Control(func(socket uintptr) {
		asked[0].Fd = int32(socket)
		_, _ = unix.Poll(asked, 0)
	})
	return asked[0].Revents&unix.POLLIN != 0
}

// discard has the kernel drop the handle.
func (o *offers) discard() { _ = o.raw.Control(func(socket uintptr) { receive(socket, 0) }) }

// lend returns another descriptor of the socket, for a helper.
func (o *offers) lend() (*os.File, error) {
	var fd int
	var failure error
	err := o.raw.Control(func(socket uintptr) { fd, failure = unix.FcntlInt(socket, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(err, failure); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), segment.OffersSocket), nil
}

func (o *offers) close() { _ = o.file.Close() }

// copyOffered is the helper's side. It writes nothing for a file that the user cannot read, or that is not worth copying.
func copyOffered(out io.Writer, limit int64) error {
	control := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := unix.Recvmsg(firstLent, make([]byte, longestOffer), control, unix.MSG_DONTWAIT)
	if err != nil {
		return err
	}
	messages, err := unix.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) == 0 {
		return err
	}
	handles, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(handles) == 0 {
		return err
	}
	path := descriptorPath(handles[0])
	failure, _ := examine(path, func(file binary) error {
		if !file.isLocal() {
			limit = min(limit, largestSharedCopy(path))
		}
		if file.size > limit {
			return nil
		}
		size := strings.NewReader(fmt.Sprintf("%0*d", sizeDigits, file.size))
		_, err := io.Copy(out, io.MultiReader(size, io.NewSectionReader(file.content, 0, file.size)))
		return err
	})
	return failure
}

// largestSharedCopy spares a shared file system, from which each of a job's nodes would read the file at once. A file that
// can be found at its own path, as most can, will probably stay there. One in a container's image cannot be found.
func largestSharedCopy(handle string) int64 {
	path, _ := os.Readlink(handle)
	offered, _ := os.Stat(handle)
	if found, err := os.Stat(path); err == nil && os.SameFile(offered, found) {
		return 1 << 20
	}
	return 32 << 20
}

func (b binary) isLocal() bool {
	const zfs = 0x2fc12fc1
	var disk unix.Statfs_t
	return unix.Fstatfs(int(b.content.Fd()), &disk) == nil && slices.Contains([]int64{
		unix.TMPFS_MAGIC, unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs,
	}, disk.Type)
}
