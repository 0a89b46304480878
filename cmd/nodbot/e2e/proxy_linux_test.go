package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

// tunnels is a proxy, with an HTTPS front for each local server that it leads to.
// Go never proxies localhost or a loopback address, so the fronts are named under .localhost.
type tunnels struct {
	t           *testing.T
	url         string
	certificate tls.Certificate
	fronts      sync.Map // its address, by host and port
	used        sync.Map // by host name
}

func newTunnels(t *testing.T, hosts ...string) *tunnels {
	public, private, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
	template := &x509.Certificate{DNSNames: hosts, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	p := &tunnels{t: t, certificate: tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}}
	proxy := httptest.NewServer(p)
	t.Cleanup(proxy.Close)
	p.url = proxy.URL
	return p
}

func (p *tunnels) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	front, known := p.fronts.Load(r.Host)
	if r.Method != http.MethodConnect || !known {
		p.t.Errorf("the proxy got %s %s", r.Method, r.Host)
		http.Error(w, "unknown host", http.StatusBadGateway)
		return
	}
	p.used.Store(r.URL.Hostname(), true)
	server, err := net.Dial("tcp", front.(string))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// front returns the address under which the proxy leads to a local server.
func (p *tunnels) front(scheme, host, local string) string {
	target, err := url.Parse(local)
	if err != nil {
		p.t.Fatal(err)
	}
	origin := &url.URL{Scheme: "http", Host: target.Host}
	front := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(origin) }})
	front.EnableHTTP2 = true
	front.TLS = &tls.Config{Certificates: []tls.Certificate{p.certificate}, NextProtos: []string{"h2", "http/1.1"}}
	front.StartTLS()
	p.t.Cleanup(front.Close)
	address := front.Listener.Addr().(*net.TCPAddr)
	target.Scheme, target.Host = scheme, fmt.Sprint(host, ":", address.Port)
	p.fronts.Store(target.Host, address.String())
	return target.String()
}

// Only on Linux does SSL_CERT_FILE make the binary trust the fronts.
func TestTheModelAndServersGoThroughTheProxyInDotEnv(t *testing.T) {
	t.Parallel()
	hosts := []string{"model.localhost", "web.localhost", "legacy.localhost", "socket.localhost"}
	server, proxy := mcptest.New(t, mcptest.Tool{Name: "echo"}), newTunnels(t, hosts...)
	team := rig.New(t, rig.Setup{}, fmt.Sprintf(`
mcpServers:
  web:    {url: %q, enabled: true, mode: trusted, connect_timeout: 1m}
  legacy: {url: %q, enabled: true, mode: trusted, connect_timeout: 1m, type: sse}
  socket: {url: %q, enabled: true, mode: trusted, connect_timeout: 1m}
policy:
  tools:
    - {match: "*_echo", level: manual}`,
		proxy.front("https", hosts[1], server.URL), proxy.front("https", hosts[2], server.SSEURL), proxy.front("wss", hosts[3], server.WSURL)))
	team.WriteFile("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.certificate.Certificate[0]})))
	team.WriteFile(".env", "HTTPS_PROXY="+proxy.url+"\nSSL_CERT_FILE="+filepath.Join(team.Dir, "ca.pem")+"\n")
	team.Env = append(team.Env, "OPENAI_BASE_URL="+proxy.front("https", hosts[0], team.Model.URL))
	team.Start()

	for _, name := range []string{"web", "legacy", "socket"} {
		approveThrough(team.Session(), name+"_echo", `{"message":"over `+name+`"}`, "over "+name)
	}
	for _, host := range hosts {
		if _, used := proxy.used.Load(host); !used {
			t.Errorf("%s was not reached through the proxy", host)
		}
	}
}
