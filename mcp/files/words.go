package files

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// String is an existing target's line in a listing.
func (t target) String() string {
	name := printable(t.path)
	switch mode := t.info.Mode(); {
	case mode.IsDir():
		return name + "/"
	case mode.IsRegular():
		return fmt.Sprintf("%s (%s)", name, size(t.info.Size()))
	case mode&fs.ModeSymlink != 0:
		return name + " (link)"
	default:
		return name + " (pipe, socket or device)"
	}
}

// printable keeps a name with a line break in it from passing for two lines.
func printable(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func size(bytes int64) string {
	if bytes < 1024 {
		return count(int(bytes), "byte")
	}
	value, units := float64(bytes)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	for value >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + " " + units[0]
}
