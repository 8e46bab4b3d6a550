//go:build unix

package httpsink

import (
	"errors"
	"net"
	"syscall"
)

const canSeeClosed = true

// socket checks an idle connection without blocking. It replaces the goroutine that net/http keeps reading from each connection.
type socket struct {
	raw           syscall.RawConn
	peek          func(fd uintptr)
	nothingToRead bool
}

func (s *socket) attach(conn net.Conn) {
	if watched, ok := conn.(*watchedConn); ok {
		conn = watched.Conn
	}
	if direct, ok := conn.(syscall.Conn); ok {
		s.raw, _ = direct.SyscallConn() // without one, the connection is never used again
	}
	// If this reads a byte, the connection is closed and not used again, so the byte need not be put back.
	var first [1]byte
	s.peek = func(fd uintptr) {
		_, err := syscall.Read(int(fd), first[:])
		s.nothingToRead = errors.Is(err, syscall.EAGAIN)
	}
}

// checkReusable reports whether the connection is open and has nothing to read.
func (s *socket) checkReusable() bool {
	if s.raw == nil {
		return false
	}
	err := s.raw.Control(s.peek)
	return err == nil && s.nothingToRead
}
