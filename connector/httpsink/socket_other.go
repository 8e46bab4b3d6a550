//go:build !unix

package httpsink

import "net"

// canSeeClosed is false, and so the fast path is off, where there is no cheap way to tell that an idle connection was closed.
const canSeeClosed = false

type socket struct{}

func (*socket) attach(net.Conn)     {}
func (*socket) checkReusable() bool { return false }
