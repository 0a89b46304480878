package redisstore_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"nodbot/store"
	"nodbot/store/redisstore"
	"nodbot/store/storetest"
)

func openError(t *testing.T, url string) error {
	b, err := redisstore.Open(t.Context(), url)
	if err == nil {
		b.Close()
	}
	return err
}

func TestAWrongURLIsNamedWithoutItsPassword(t *testing.T) {
	server := storetest.StartRedis(t, "--requirepass", "s3cret/@")
	for url, want := range map[string]string{
		"HOST":                                      "is not of the form",
		"http://:s3cret@HOST":                       "is not of the form",
		"redis://:s3cret/@@HOST":                    "%2F",
		"redis://user:1/s3cret@HOST":                "%2F",
		"redis://:s3cret%zz@HOST":                   "%25",
		"redis://user:s3cret":                       "is not of the form",
		"redis://HOST/s3cret":                       "database number",
		"redis://HOST,HOST":                         "several hosts",
		"redis://HOST?password=s3cret":              "unknown option",
		"redis://HOST?timeout=5":                    "timeout=2s",
		"redis://HOST?ca=ca.pem":                    "start it with rediss",
		"rediss://:s3cret@HOST?ca=absent.pem":       "absent.pem",
		"rediss://:s3cret@HOST?ca=url.go":           "no PEM certificate",
		"redis+sentinel://:s3cret@HOST":             "names no primary",
		"redis://HOST?timeout=30s":                  "password in REDIS_URL",
		"redis://:s3cret@HOST?timeout=30s":          "password in REDIS_URL",
		"redis://:s3cret%2F%40@HOST/99?timeout=30s": "DB index is out of range",
		"rediss://:s3cret%2F%40@HOST?timeout=200ms": "only if it uses TLS",
	} {
		t.Run(url, func(t *testing.T) {
			fails(t, openError(t, strings.ReplaceAll(url, "HOST", server.Addr())), want, false)
		})
	}
	for _, start := range []string{"redis://:s3cret%2F%40@", " REDIS://default:s3cret%2F@@", "redis://s3cret%2F%40@"} {
		must(t, openError(t, start+server.Addr()+"/"+patient+"\r\n"))
	}
}

func TestServerSettings(t *testing.T) {
	for _, tt := range []struct {
		args, option, want string
		waitAOF            bool // makes it fit, from Redis 7.2 on
	}{
		{args: "--maxmemory-policy volatile-lru"},
		{args: "--maxmemory-policy allkeys-lru", want: "set it to noeviction"},
		{args: "--appendfsync everysec", want: "appendfsync is everysec", waitAOF: true},
		{args: "--appendfsync no", option: "&appendfsync=always", want: "appendfsync is no"},
		{args: "--appendonly no", want: "appendonly is off"},
		{args: "--no-appendfsync-on-rewrite yes", want: "no-appendfsync-on-rewrite"},
		{args: "--rename-command CONFIG hidden", want: "?appendfsync=always", waitAOF: true},
		{args: "--rename-command CONFIG hidden", option: "&appendfsync=always"},
	} {
		t.Run(tt.args+tt.option, func(t *testing.T) {
			server := storetest.StartRedis(t, strings.Fields(tt.args)...)
			b, do := open(t, server.URL()+patient+tt.option), admin(t, server.Addr())
			waits := tt.waitAOF && do("COMMAND", "INFO", "WAITAOF").([]any)[0] != nil
			for _, err := range []error{b.Unfit(), b.Check(t.Context()), b.Commit(t.Context(), claim("k"))} {
				if tt.want == "" || waits {
					must(t, err)
				} else {
					fails(t, err, tt.want, false)
				}
			}
			if waits && !strings.Contains(do("INFO", "commandstats").(string), "cmdstat_waitaof:calls=3,") {
				t.Error("two readings of the settings and one claim did not make three WAITAOFs")
			}
		})
	}
	newer := storetest.StartRedis(t)
	admin(t, newer.Addr())("HSET", "{nodbot}:meta", "format", store.FormatVersion+1)
	fails(t, openError(t, newer.URL()+patient), "upgrade nodbot", false)
}

func TestAnEarlierFormatIsRaisedByTheFirstWrite(t *testing.T) {
	server := storetest.StartRedis(t)
	do := admin(t, server.Addr())
	for _, write := range []func(store.Backend) error{
		func(b store.Backend) error { return b.Restore(t.Context(), exported(t, storetest.Bolt(t))) },
		func(b store.Backend) error { return b.Commit(t.Context(), set("a")) },
	} {
		do("HSET", "{nodbot}:meta", "format", 1)
		b := open(t, server.URL()+patient)
		must(t, b.Check(t.Context()))
		before := do("HGET", "{nodbot}:meta", "format")
		must(t, write(b))
		if after := do("HGET", "{nodbot}:meta", "format"); before != "1" || after != strconv.Itoa(store.FormatVersion) {
			t.Errorf("the format was %v once open, and %v after a write", before, after)
		}
	}
}

func TestTheDocumentedACLIsEnough(t *testing.T) {
	page, err := os.ReadFile("../../docs/storage.md")
	must(t, err)
	var rule []any
	for word := range strings.FieldsSeq(regexp.MustCompile("ACL SETUSER [^`]*").FindString(string(page))) {
		rule = append(rule, strings.Replace(word, "PASSWORD", "s3cret", 1))
	}
	server, ctx := storetest.StartRedis(t), t.Context()
	do, url := admin(t, server.Addr()), "redis://nodbot:s3cret@"+server.Addr()+"/1"+patient
	do(rule...)
	b := open(t, url)
	topics := make(chan string, 10)
	go b.Watch(ctx, func(topic string) { topics <- topic })
	<-topics
	must(t, b.Restore(ctx, func(yield func(store.Item, error) bool) { yield(store.Item{Record: &store.Record{Key: "old"}}, nil) }))
	c := claim("k")
	c.Notify, c.TrimLog, c.Writes = []string{"topic"}, 1, append(c.Writes, store.Write{Key: "old"})
	must(t, b.Commit(ctx, c))
	for _, err := range b.Snapshot(ctx) {
		must(t, err)
	}
	must(t, b.Check(ctx))
	if topic, denied := <-topics, do("ACL", "LOG").([]any); topic != "topic" || len(denied) > 0 {
		t.Errorf("topic %q, denied %v", topic, denied)
	}
	do("ACL", "SETUSER", "nodbot", "-xadd", "resetchannels")
	fails(t, openError(t, url), "may not run publish, subscribe, xadd", false)
}

func TestTheScriptUsesOnlyCommandsThatOpenChecks(t *testing.T) {
	files, _ := filepath.Glob("lua/*.lua")
	found := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		must(t, err)
		for _, call := range regexp.MustCompile(`call\('(\w+)'`).FindAllSubmatch(source, -1) {
			if found++; !redisstore.Needs(strings.ToLower(string(call[1]))) {
				t.Errorf("%s runs %s, so a user without it could leave a commit half done", file, call[1])
			}
		}
	}
	if found == 0 {
		t.Error("found no commands")
	}
}

func TestTLSWithAPrivateCA(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test"
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))

	server := storetest.StartRedis(t, "--port", "0", "--tls-port", "{port}", "--requirepass", "s3cret",
		"--tls-cert-file", certFile, "--tls-key-file", keyFile, "--tls-ca-cert-file", certFile)
	url, files := "rediss://:s3cret@"+server.Addr(), "&ca="+certFile+"&cert="+certFile+"&key="+keyFile
	fails(t, openError(t, url+patient), "?ca=FILE", false)
	must(t, open(t, url+patient+files).Commit(t.Context(), set("k")))

	sentinel := storetest.StartSentinel(t, "port 0", "tls-port {port}", "tls-replication yes",
		"tls-cert-file "+certFile, "tls-key-file "+keyFile, "tls-ca-cert-file "+certFile,
		"sentinel monitor main "+strings.Replace(server.Addr(), ":", " ", 1)+" 1", "sentinel auth-pass main s3cret")
	has(t, open(t, "rediss+sentinel://:s3cret@"+sentinel.Addr()+"/main"+patient+files), "k", true)
}
