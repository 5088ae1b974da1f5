//go:build linux

package main

import (
	"cmp"
	"encoding/binary"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

// A busy server gets to a request some milliseconds after it has arrived, which would blur the gaps between requests. So
// their times are taken from the kernel.

// stampingListener gives stampedConns.
type stampingListener struct{ net.Listener }

func stampArrivals(_, _ string, socket syscall.RawConn) (err error) {
	controlErr := socket.Control(func(fd uintptr) { err = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_TIMESTAMPNS, 1) })
	return cmp.Or(controlErr, err)
}

func (l stampingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	socket, err := conn.(*net.TCPConn).SyscallConn()
	return &stampedConn{Conn: conn, socket: socket}, err
}

// stampedConn knows when the bytes that were read last have arrived, in Unix nanoseconds.
type stampedConn struct {
	net.Conn
	socket  syscall.RawConn
	arrived atomic.Int64
}

func (c *stampedConn) Read(into []byte) (n int, err error) {
	control, length := make([]byte, 64), 0
	waitErr := c.socket.Read(func(fd uintptr) bool {
		n, length, _, _, err = syscall.Recvmsg(int(fd), into, control, 0)
		return err != syscall.EAGAIN
	})
	if err := cmp.Or(waitErr, err); err != nil || n == 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	if stamp := control[syscall.CmsgLen(0):]; length > 0 {
		c.arrived.Store(int64(binary.NativeEndian.Uint64(stamp))*int64(time.Second) + int64(binary.NativeEndian.Uint64(stamp[8:])))
	}
	return n, nil
}
