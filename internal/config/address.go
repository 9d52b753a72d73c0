package config

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const listenForm = "host:port with a port from 0 to 65535, such as 127.0.0.1:7420"

// CheckListen checks Listen, which a flag may have replaced. Tokens cross the
// network in every request, so an address off loopback needs TLS or consent.
func (c *Config) CheckListen() error {
	if _, ok := readListen(c.Listen); !ok {
		return &Error{Key: "listen", Problem: fmt.Sprintf("%.80q is not allowed: use %s", c.Listen, listenForm)}
	}
	host, _, _ := net.SplitHostPort(c.Listen)
	if net.ParseIP(host).IsLoopback() || strings.EqualFold(host, "localhost") || c.TLS.Cert != "" || c.AllowPlainHTTP {
		return nil
	}
	return &Error{Key: "listen", Problem: fmt.Sprintf(
		"%q is not a loopback address: set tls: {cert, key}, or allow_plain_http: true to send tokens unencrypted", c.Listen)}
}

func readListen(text string) (string, bool) {
	host, port, err := net.SplitHostPort(text)
	_, named := readHost(host)
	return text, err == nil && isPort(port) && (named || host == "")
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

var hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]*$`)

func readHost(text string) (string, bool) {
	text = strings.ToLower(text)
	if addr, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")); err == nil {
		return addr.String(), true
	}
	return text, len(text) <= 253 && hostName.MatchString(text)
}

func readURL(text string) (*url.URL, bool) {
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.ContainsAny(text, "?#") {
		return nil, false
	}
	u.Host = strings.ToLower(u.Host)
	_, named := readHost(u.Hostname())
	// A link that starts with two slashes would lead to another host.
	return u, named && (u.Port() == "" || isPort(u.Port())) && !strings.Contains(u.Path, "//") && !strings.HasSuffix(u.Path, "/")
}
