package egress

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
)

// tunnel answers CONNECT.
func (p *proxy) tunnel(w http.ResponseWriter, target Host) {
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer p.closeAtEnd(client)()
	remote, err := p.connect(target)
	if err != nil {
		status, text := p.explain(target, err)
		refuseTunnel(client, status, text)
		return
	}
	defer p.closeAtEnd(remote)()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	// A client need not wait for the answer before it sends.
	if _, err := io.CopyN(remote, buffered, int64(buffered.Reader.Buffered())); err != nil {
		return
	}
	var copying sync.WaitGroup
	copying.Go(func() { pass(remote, client) })
	pass(client, remote)
	copying.Wait()
}

// closeAtEnd closes conn when the proxy closes, or when the function that it returns is called.
func (p *proxy) closeAtEnd(conn net.Conn) func() {
	stop := context.AfterFunc(p.life, func() { _ = conn.Close() })
	return func() {
		stop()
		_ = conn.Close()
	}
}

func (p *proxy) connect(target Host) (net.Conn, error) {
	// Node opens a tunnel for plain HTTP too, so the port decides which of the person's proxies is meant.
	address := &url.URL{Scheme: "https", Host: target.String()}
	if target.port == httpPort {
		address.Scheme = "http"
	}
	if !p.network.UsesProxy(address) {
		return p.policy.connect(p.life, target)
	}
	if err := p.policy.admitProxied(p.life, target); err != nil {
		return nil, err
	}
	return p.network.Tunnel(p.life, address)
}

// refuseTunnel repeats the text in the status line, since that is all that most clients show of this answer.
func refuseTunnel(client io.Writer, status int, text string) {
	// A client that has gone needs no answer.
	_, _ = fmt.Fprintf(client, "HTTP/1.1 %d %s: %s\r\n"+
		"Content-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s\n",
		status, http.StatusText(status), text, len(text)+1, text)
}

// pass copies one direction. After a clean end the other direction stays open, since an answer may still be coming.
func pass(to, from net.Conn) {
	_, err := io.Copy(to, from)
	half, canHalfClose := to.(interface{ CloseWrite() error })
	if err == nil && canHalfClose {
		_ = half.CloseWrite()
		return
	}
	_ = to.Close()
	_ = from.Close()
}
