package api

import (
	"context"
	"net"
	"net/http"

	"commprof/server/limit"

	"golang.org/x/sys/unix"
)

// peerListener learns the user at the other end of each connection from the kernel, and hangs up on one who has too many.
type peerListener struct {
	*net.UnixListener
	open *limit.Queue
}

type peerConnection struct {
	net.Conn
	uid   uint32
	leave func()
}

func (l peerListener) Accept() (net.Conn, error) {
	for {
		connection, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if uid, known := uidOf(connection); known {
			if leave, err := l.open.Enter(context.Background(), uid); err == nil {
				return &peerConnection{connection, uid, leave}, nil
			}
		}
		_ = connection.Close()
	}
}

func (c *peerConnection) Close() error {
	defer c.leave()
	return c.Conn.Close()
}

func uidOf(connection *net.UnixConn) (uid uint32, known bool) {
	raw, err := connection.SyscallConn()
	if err != nil {
		return 0, false
	}
	_ = raw.Control(func(fd uintptr) {
		if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			uid, known = peer.Uid, true
		}
	})
	return uid, known
}

type peerKey struct{}

func withPeer(ctx context.Context, connection net.Conn) context.Context {
	if peer, ok := connection.(*peerConnection); ok {
		return context.WithValue(ctx, peerKey{}, peer.uid)
	}
	return ctx
}

func peerOf(r *http.Request) (uid uint32, known bool) {
	uid, known = r.Context().Value(peerKey{}).(uint32)
	return uid, known
}
