package redisstore

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// target is a parsed REDIS_URL.
type target struct {
	addrs              []string
	master             string // set if addrs are Sentinels
	db                 int
	username, password string
	options            url.Values
	tls                *tls.Config
	timeout            time.Duration
}

var optionNames = []string{"appendfsync", "ca", "cert", "key", "sentinel_password", "sentinel_username", "timeout"}

// errMalformed quotes nothing: in a URL that does not parse, any part may be the password.
var errMalformed = errors.New("is not of the form redis://user:password@host:6379/0 (or rediss://, redis+sentinel://, rediss+sentinel://); " +
	"in a password, write / ? # @ % as %2F %3F %23 %40 %25")

func parseURL(raw string) (target, error) {
	// The hosts are cut out first, because net/url takes only one.
	shape := regexp.MustCompile(`^(?i:redis(s)?(\+sentinel)?)://([^/?#]*@)?([^/?#@]+)([/?][^#@]*)?$`)
	parts := shape.FindStringSubmatch(strings.TrimSpace(raw))
	if parts == nil {
		return target{}, errMalformed
	}
	secure, sentinel, userinfo, hosts, rest := parts[1] != "", parts[2] != "", parts[3], parts[4], parts[5]
	u, err := url.Parse("redis://" + userinfo + "host" + rest)
	if err != nil {
		return target{}, errMalformed
	}
	t := target{password: u.User.Username()} // a lone word is the password, as in redis-cli
	if password, both := u.User.Password(); both {
		t.username, t.password = u.User.Username(), password
	}
	if t.options, err = url.ParseQuery(u.RawQuery); err != nil {
		return target{}, errMalformed
	}

	port, db := "6379", strings.Trim(u.Path, "/")
	if sentinel {
		port = "26379"
		if t.master, db, _ = strings.Cut(db, "/"); t.master == "" {
			return target{}, errors.New("names no primary; write redis+sentinel://host1:26379,host2:26379/NAME")
		}
	}
	if t.db, err = strconv.Atoi(cmp.Or(db, "0")); err != nil || t.db < 0 {
		return target{}, errors.New("must end in a database number such as /0, or in none")
	}
	for host := range strings.SplitSeq(hosts, ",") {
		u, err := url.Parse("redis://" + host)
		if err != nil || u.Hostname() == "" {
			return target{}, errMalformed
		}
		t.addrs = append(t.addrs, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
	}
	if len(t.addrs) > 1 && !sentinel {
		return target{}, errors.New("names several hosts; name one, or use redis+sentinel://")
	}
	err = t.readOptions(secure)
	return t, err
}

func (t *target) readOptions(secure bool) (err error) {
	for name := range maps.Keys(t.options) {
		if !slices.Contains(optionNames, name) {
			// Not quoted: after an unescaped &, it is the rest of a password.
			return fmt.Errorf("has an unknown option; the options are %s", strings.Join(optionNames, ", "))
		}
	}
	if t.timeout, err = time.ParseDuration(cmp.Or(t.options.Get("timeout"), "1s")); err != nil || t.timeout <= 0 {
		return errors.New("has a timeout that is not a duration; write timeout=2s")
	}
	ca, cert, key := t.options.Get("ca"), t.options.Get("cert"), t.options.Get("key")
	if !secure {
		if ca+cert+key != "" {
			return errors.New("has TLS options but no TLS; start it with rediss")
		}
		return nil
	}
	t.tls = &tls.Config{MinVersion: tls.VersionTLS12} // the dialer fills in each server's name
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return fmt.Errorf("has a ca that cannot be read: %w", err)
		}
		if t.tls.RootCAs = x509.NewCertPool(); !t.tls.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("has ca=%s, which holds no PEM certificate", ca)
		}
	}
	if cert+key != "" {
		pair, err := tls.LoadX509KeyPair(cert, cmp.Or(key, cert))
		if err != nil {
			return fmt.Errorf("needs cert and key to be PEM files that belong together: %w", err)
		}
		t.tls.Certificates = []tls.Certificate{pair}
	}
	return nil
}

// String names the server without credentials.
func (t target) String() string {
	if t.master != "" {
		return fmt.Sprintf("Redis %q of the Sentinels at %s", t.master, strings.Join(t.addrs, ", "))
	}
	return "Redis at " + t.addrs[0]
}

// connect makes a client that never resends by itself, since only Commit knows
// what a resend means, and that takes each call's deadline from its context.
func (t target) connect() *redis.Client {
	options := redis.UniversalOptions{
		Addrs: t.addrs, MasterName: t.master, DB: t.db, Username: t.username, Password: t.password, TLSConfig: t.tls,
		SentinelUsername: t.options.Get("sentinel_username"), SentinelPassword: t.options.Get("sentinel_password"),

		Protocol: 2, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},

		MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true,
		DialTimeout: t.timeout, PoolTimeout: t.timeout, ReadTimeout: t.timeout + time.Minute,
		// Redis syncs once for all the connections that are ready, so many small ones commit fastest.
		PoolSize: 64, ReadBufferSize: 8 << 10, WriteBufferSize: 8 << 10, ConnMaxIdleTime: 5 * time.Minute,
	}
	if t.master != "" {
		return redis.NewFailoverClient(options.Failover())
	}
	return redis.NewClient(options.Simple())
}
