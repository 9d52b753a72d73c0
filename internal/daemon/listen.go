package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"jobsd/internal/api"
	"jobsd/internal/auth"
	"jobsd/internal/client"
	"jobsd/internal/config"
	"jobsd/internal/disk"
	"jobsd/internal/job"
	"jobsd/internal/socket"
)

// The limits on each listener.
const (
	MaxConnections = 1024
	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	// shutdownGrace is how long a stop waits for the requests under way.
	shutdownGrace = 5 * time.Second
	// sharedSocketMode lets the daemon's group report.
	sharedSocketMode = 0o660
)

// listenTCP returns the listener, and the URL at which this machine reaches it.
func (d *Daemon) listenTCP(ctx context.Context) (net.Listener, *url.URL, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", d.config.Listen)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; choose another address with --listen, or with listen in the configuration", err)
	}
	d.closers = append(d.closers, func() error { return ignoreClosed(listener.Close()) })
	own := &url.URL{Scheme: "http", Host: listener.Addr().String()}
	if addr, ok := listener.Addr().(*net.TCPAddr); ok && addr.IP.IsUnspecified() {
		own.Host = net.JoinHostPort("127.0.0.1", strconv.Itoa(addr.Port))
	}
	if d.config.TLS.Cert == "" {
		return listener, own, nil
	}
	if err := d.loadCertificate(); err != nil {
		return nil, nil, err
	}
	own.Scheme = "https"
	current := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return d.certificate.Load(), nil }
	return tls.NewListener(listener, &tls.Config{GetCertificate: current, MinVersion: tls.VersionTLS12}), own, nil
}

func (d *Daemon) loadCertificate() error {
	certificate, err := tls.LoadX509KeyPair(d.config.TLS.Cert, d.config.TLS.Key)
	if err != nil {
		return &config.Error{File: d.config.File, Key: "tls", Problem: err.Error()}
	}
	d.certificate.Store(&certificate)
	return nil
}

// listenLocally serves the directory's socket, and the shared one if there is one.
func (d *Daemon) listenLocally(ctx context.Context) error {
	own, err := socket.Listen(ctx, client.PlaceOf(d.dir.Path()).Socket, disk.FileMode)
	if err != nil {
		return err
	}
	d.serve(ctx, own, d.Handler, func(ctx context.Context, _ net.Conn) context.Context { return auth.WithIdentity(ctx, auth.Owner) })
	if d.config.Shared.Socket == "" {
		return nil
	}
	shared, err := socket.Listen(ctx, d.config.Shared.Socket, sharedSocketMode)
	if err != nil {
		return err
	}
	d.serve(ctx, shared, d.Handler, func(ctx context.Context, conn net.Conn) context.Context {
		if unixConn, ok := conn.(*net.UnixConn); ok {
			if uid, err := socket.PeerUID(unixConn); err == nil {
				return auth.WithIdentity(ctx, member(uid))
			}
		}
		return ctx
	})
	return nil
}

// member is who a local user is on the shared socket and in the shared spool.
func member(uid uint32) auth.Identity {
	if int(uid) == os.Geteuid() {
		uid = 0
	}
	return auth.Identity{Role: auth.Report, Owner: job.Owner(uid)}
}

func (d *Daemon) serve(ctx context.Context, listener net.Listener, handler http.Handler, identify func(context.Context, net.Conn) context.Context) {
	server := &http.Server{
		Handler: handler, ConnContext: identify, ConnState: limitConnections(),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: headerTimeout, ReadTimeout: api.Patience, WriteTimeout: 2 * api.Patience, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
	}
	d.background.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			select {
			case d.broken <- err:
			default:
			}
		}
	})
	d.closers = append(d.closers, func() error {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if server.Shutdown(grace) != nil {
			return ignoreClosed(server.Close())
		}
		return nil
	})
}

// limitConnections closes a connection past the limit at once, so that its client need not wait to learn of it.
func limitConnections() func(net.Conn, http.ConnState) {
	var open atomic.Int64
	return func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew && open.Add(1) > MaxConnections {
			_ = conn.Close()
		} else if state == http.StateClosed {
			open.Add(-1)
		}
	}
}

func ignoreClosed(err error) error {
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}
