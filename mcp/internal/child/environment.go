package child

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	basicNames = []string{
		"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LANGUAGE",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
	}
	basicPrefixes = []string{"LC_", "XDG_", "NPM_CONFIG_"}
	// npm's settings include the credentials of registries.
	credentialWords = []string{"AUTH", "TOKEN", "PASSWORD", "KEY", "OTP"}
)

func isBasic(name string) bool {
	name = strings.ToUpper(name)
	return slices.Contains(basicNames, name) ||
		slices.ContainsFunc(basicPrefixes, func(p string) bool { return strings.HasPrefix(name, p) }) &&
			!slices.ContainsFunc(credentialWords, func(w string) bool { return strings.Contains(name, w) })
}

func environment(own map[string]string) []string {
	env := []string{} // nil would mean all of ours
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); isBasic(name) {
			env = append(env, entry)
		}
	}
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	return env
}

// locate honours a PATH in the command's own environment, which exec does not.
func locate(c Command) string {
	if !strings.Contains(c.Name, "/") {
		for _, dir := range filepath.SplitList(c.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, c.Name)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return c.Name
}
