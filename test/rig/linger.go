package rig

import (
	"net"
	"testing"

	"golang.org/x/sys/unix"
)

// SlowToClose returns a socket whose last closing lasts until the test ends, as that of a file on a dead file system might.
func SlowToClose(t testing.TB) int {
	deaf, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	Check(t, err)
	t.Cleanup(func() { _ = deaf.Close() })
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	Check(t, err)
	address, _ := deaf.Addr().(*net.TCPAddr)
	Check(t, unix.Connect(fd, &unix.SockaddrInet4{Addr: [4]byte(address.IP.To4()), Port: address.Port}))
	for unsent := make([]byte, 1<<16); unix.Send(fd, unsent, unix.MSG_DONTWAIT) == nil; {
		continue
	}
	Check(t, unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1, Linger: 3600}))
	return fd
}
