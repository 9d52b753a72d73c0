// Package socket listens on and dials Unix sockets, however long their paths.
package socket

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// Name is the socket in a daemon's directory.
const Name = "jobsd.sock"

// maxPath is the longest path that both Linux and macOS take as a socket address.
const maxPath = 103

// shortened calls use with a path to the socket that fits in an address.
func shortened(path string, use func(short string) error) error {
	if len(path) <= maxPath {
		return use(path)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	// Not $TMPDIR, which may be too long itself.
	private, err := os.MkdirTemp("/tmp", "jobsd")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(private) }() // it holds only the link
	link := filepath.Join(private, "d")
	if err := os.Symlink(dir, link); err != nil {
		return err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}

// Dial connects to the socket at path.
func Dial(ctx context.Context, path string) (conn net.Conn, err error) {
	err = shortened(path, func(short string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", short)
		return err
	})
	return conn, err
}

// ErrInUse says that another process is listening on a socket.
var ErrInUse = errors.New("another process is listening on it")

// Listen creates the socket at path with a mode, in place of one that a crash left. Closing removes it.
func Listen(ctx context.Context, path string, mode fs.FileMode) (net.Listener, error) {
	if conn, err := Dial(ctx, path); err == nil {
		return nil, errors.Join(&fs.PathError{Op: "listen", Path: path, Err: ErrInUse}, conn.Close())
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	l := &listener{path: path}
	err := shortened(path, func(short string) (err error) {
		l.UnixListener, err = net.ListenUnix("unix", &net.UnixAddr{Name: short, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, err
	}
	l.SetUnlinkOnClose(false)
	if err := os.Chmod(path, mode); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

type listener struct {
	*net.UnixListener
	path string
}

func (l *listener) Close() error {
	if err := l.UnixListener.Close(); err != nil {
		return err
	}
	return os.Remove(l.path)
}

// PeerUID returns the user at the other end of a connection, as the kernel knows it.
func PeerUID(conn *net.UnixConn) (uid uint32, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { uid, err = peerUID(int(fd)) })
	return uid, errors.Join(err, controlErr)
}
