package api

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"jobsd/internal/auth"
)

// pipeListener accepts one end of a pipe, whose deadlines follow synctest's clock.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (l pipeListener) Close() error   { return nil }
func (l pipeListener) Addr() net.Addr { return &net.UnixAddr{} }

func TestAStreamMayBeSlowButMayNotStall(t *testing.T) {
	for pause, want := range map[time.Duration]int{Patience - time.Second: http.StatusOK, Patience + time.Second: http.StatusRequestTimeout} {
		synctest.Test(t, func(t *testing.T) {
			upload := route{needs: auth.Public, streams: true, handle: func(w http.ResponseWriter, r *http.Request) error {
				_, err := readBody(w, r, 10)
				return err
			}}
			near, far := net.Pipe()
			listener := make(pipeListener, 1)
			listener <- far
			close(listener)
			_ = (&http.Server{Handler: new(API).serve(upload), ReadTimeout: Patience, WriteTimeout: Patience}).Serve(listener)

			sent := make(chan struct{})
			go func() {
				defer close(sent)
				_, err := io.WriteString(near, "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 10\r\n\r\n")
				for i := 0; i < 10 && err == nil; i++ {
					<-time.After(pause)
					_, err = io.WriteString(near, "x")
				}
			}()
			if response, err := http.ReadResponse(bufio.NewReader(near), nil); err != nil || response.StatusCode != want {
				t.Errorf("with pauses of %s: %v, %v", pause, response, err)
			}
			_ = near.Close()
			<-sent
			<-time.After(time.Minute) // the server lingers before it closes a connection
		})
	}
}
