package api

import (
	"io"
	"net/http"
	"time"
)

// Patience is how long a client may take over a request, or, where one streams, over any step of it.
const Patience = 30 * time.Second

// pace renews the connection's deadlines at each read and write, for a
// transfer that may take any time as long as it keeps moving. Deadlines belong
// to the network, so they do not follow the injected clock.
func pace(w http.ResponseWriter, r *http.Request) (*pacedWriter, *http.Request) {
	control := http.NewResponseController(w)
	paced := *r
	paced.Body = &pacedBody{r.Body, control}
	return &pacedWriter{w, control}, &paced
}

type pacedBody struct {
	io.ReadCloser
	control *http.ResponseController
}

func (b *pacedBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(Patience)) // a connection without deadlines has none to renew
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		// The server now watches the connection for the client leaving, and would take a timeout for that.
		_ = b.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

type pacedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w *pacedWriter) renew() { _ = w.control.SetWriteDeadline(time.Now().Add(Patience)) }

func (w *pacedWriter) WriteHeader(status int) {
	w.renew()
	w.ResponseWriter.WriteHeader(status)
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	w.renew()
	return w.ResponseWriter.Write(p)
}

// FlushError is how an http.ResponseController flushes.
func (w *pacedWriter) FlushError() error {
	w.renew()
	return w.control.Flush()
}

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
