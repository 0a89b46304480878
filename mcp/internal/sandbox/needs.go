package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Devices are what any program may write to.
var Devices = strings.Fields(`/dev/null /dev/zero /dev/full /dev/random /dev/urandom`)

var system = strings.Fields(`
	/usr /bin /sbin /lib /lib32 /lib64 /nix/store /snap /proc /sys/devices/system /sys/fs/cgroup /sys/kernel/mm
	/etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/alternatives /etc/passwd /etc/group /etc/nsswitch.conf
	/etc/hosts /etc/resolv.conf /etc/gai.conf /etc/host.conf /etc/services /etc/protocols /etc/localtime /etc/timezone
	/etc/os-release /etc/mime.types /etc/fonts /etc/gitconfig /etc/npmrc /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf
	/etc/ca-certificates /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/openssl.cnf /etc/crypto-policies
	/System /Library /opt/homebrew /var/db /var/select`)

// Needs returns what a program takes in order to start: the system's libraries, the
// installations on its PATH, its script with that script's packages, and a launcher's cache.
func Needs(program string, args []string, dir string, getenv func(string) string) (read, write []string) {
	read = append(read, system...)
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		if path := getenv(name); filepath.IsAbs(path) {
			read = append(read, path)
		}
	}
	installed, _ := follow(program)
	for _, bin := range append(filepath.SplitList(getenv("PATH")), filepath.Dir(program), filepath.Dir(installed)) {
		if prefix := filepath.Dir(bin); filepath.IsAbs(bin) && filepath.Base(bin) == "bin" {
			read = append(read, bin, filepath.Join(prefix, "lib"), filepath.Join(prefix, "pyvenv.cfg"))
		}
	}
	read = append(read, withPackages(installed)...)
	for _, arg := range args {
		if !filepath.IsAbs(arg) {
			arg = filepath.Join(dir, arg)
		}
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			script, _ := follow(arg)
			read = append(read, withPackages(script)...)
			break
		}
	}

	home := func(variable, name string) string {
		if path := getenv(variable); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join("/", getenv("HOME"), name)
	}
	switch filepath.Base(program) {
	case "npx", "npm":
		read = append(append(read, home("npm_config_userconfig", ".npmrc")), withPackages(filepath.Join(dir, ".npmrc"))...)
		write = []string{home("npm_config_cache", ".npm")}
	case "uvx", "uv":
		write = []string{home("UV_CACHE_DIR", ".cache/uv"), filepath.Join(home("XDG_DATA_HOME", ".local/share"), "uv")}
	}
	for _, cache := range write {
		_ = os.MkdirAll(cache, 0o700) // a rule needs it to exist, and the launcher says if it does not
	}
	return read, write
}

// withPackages adds the places where Node looks for what a script imports.
func withPackages(script string) []string {
	paths := []string{script}
	for dir := filepath.Dir(script); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, "node_modules"), filepath.Join(dir, "package.json"))
	}
	return paths
}

// NeedsTemp reports whether the rules keep a program from making files in the shared temporary folder.
func (r Rules) NeedsTemp(shared string) bool {
	return r.Kernel.Narrows() && (!r.writesAnywhere() || r.splits(shared))
}

// splits reports whether Landlock has to allow a folder's entries one by one.
func (r Rules) splits(folder string) bool {
	folder, _ = follow(folder)
	return r.Kernel.Landlock > 0 && !r.Mounts() && slices.Contains(ways(slices.Concat(r.Hidden, r.Fixed)), folder)
}

// PrepareHome makes the usual caches where the program could not make them itself.
func (r Rules) PrepareHome(home string) {
	if filepath.IsAbs(home) && r.writesAnywhere() && r.splits(home) {
		for _, name := range []string{".npm", ".cache", ".config", ".local"} {
			_ = os.Mkdir(filepath.Join(home, name), 0o700) // it exists, or the program will say what it lacks
		}
	}
}
