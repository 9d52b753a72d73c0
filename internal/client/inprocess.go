package client

import (
	"context"
	"net"
	"net/http"
	"time"
)

// InProcess returns a client that handler serves without a socket, so that
// reading the files, or draining the spool, takes the same way as any request.
func InProcess(handler http.Handler) *Client {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	return dialing("this process", func(context.Context) (net.Conn, error) {
		near, far := net.Pipe()
		// Serve returns at the second Accept, and the connection lives on until the client closes it.
		_ = server.Serve(&oneConnection{conn: far, addr: far.LocalAddr()})
		return near, nil
	})
}

type oneConnection struct {
	conn net.Conn
	addr net.Addr
}

func (l *oneConnection) Accept() (net.Conn, error) {
	conn := l.conn
	if l.conn = nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.addr }
