package network

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

const maxTunnelAnswerBytes = 64 << 10

// UsesProxy reports whether the way to an address is through a proxy. That is also so if the proxy is malformed.
func (c Config) UsesProxy(target *url.URL) bool {
	way, err := c.routeTo(target)
	return err != nil || way.proxy != nil
}

// WithoutProxies returns the settings for certificates alone.
func (c Config) WithoutProxies() Config {
	return Config{CertFile: c.CertFile, CertDir: c.CertDir, ExtraCerts: c.ExtraCerts, File: c.File}
}

// Tunnel connects to an address, which must have a port, through its proxy. It never connects directly.
func (c Config) Tunnel(ctx context.Context, target *url.URL) (net.Conn, error) {
	way, err := c.routeTo(target)
	if err != nil {
		return nil, err
	}
	if way.proxy == nil {
		return nil, errors.New("no proxy is set for " + target.Host)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	open := c.tunnelByHTTP
	if way.proxy.Scheme == "socks5" || way.proxy.Scheme == "socks5h" {
		open = tunnelBySOCKS
	}
	conn, err := open(ctx, way.proxy, target.Host)
	if err != nil {
		return nil, c.explain(err, target, way)
	}
	return conn, nil
}

func tunnelBySOCKS(ctx context.Context, through *url.URL, address string) (net.Conn, error) {
	dialer, err := proxy.FromURL(through, proxy.Direct)
	contextDialer, ok := dialer.(proxy.ContextDialer)
	if !ok {
		return nil, errors.Join(errors.New("cannot use the SOCKS proxy"), err)
	}
	return contextDialer.DialContext(ctx, "tcp", address)
}

func (c Config) tunnelByHTTP(ctx context.Context, through *url.URL, address string) (net.Conn, error) {
	conn, err := c.dialProxy(ctx, through)
	if err != nil {
		// This is how net/http marks the same step, so explain knows it.
		return nil, &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err}
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stop()
	if err := askForTunnel(conn, through.User, address); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (c Config) dialProxy(ctx context.Context, through *url.URL) (net.Conn, error) {
	// A scheme is also the name of its port.
	address := net.JoinHostPort(through.Hostname(), cmp.Or(through.Port(), through.Scheme))
	if through.Scheme == "http" {
		return Dial(ctx, "tcp", address)
	}
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: c.authorities(), MinVersion: tls.VersionTLS12}}
	return dialer.DialContext(ctx, "tcp", address)
}

func askForTunnel(conn net.Conn, login *url.Userinfo, address string) error {
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: address},
		Host:   address,
		Header: http.Header{},
	}
	if login != nil {
		password, _ := login.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(login.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	answer := bufio.NewReader(byteReader{io.LimitReader(conn, maxTunnelAnswerBytes)})
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		// The error would quote the answer, which could repeat the login.
		return &net.OpError{Op: "proxyconnect", Net: "tcp", Err: errors.New("it gave no answer in HTTP")}
	}
	if response.StatusCode != http.StatusOK {
		return &proxyRefusal{status: response.StatusCode}
	}
	return nil
}

// byteReader reads a byte at a time, so that no buffer takes the first words of a server that speaks first.
type byteReader struct{ from io.Reader }

func (r byteReader) Read(p []byte) (int, error) { return r.from.Read(p[:min(len(p), 1)]) }
