package backup_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"nodbot/store"
	"nodbot/store/backup"
	"nodbot/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filled(t *testing.T, extra int) store.Backend {
	b := storetest.Bolt(t)
	for i, value := range []string{"trimmed", `{"n":12345678901234567890, "s":"<é>"}`, "", "\xff\x00", "a\r\nb\u2028\ufeff"} {
		must(t, b.Commit(t.Context(), store.Commit{Writes: []store.Write{{Key: fmt.Sprint("键/", i), Value: []byte(value)}}, Log: [][]byte{[]byte(value)}, TrimLog: 1}))
	}
	c := store.Commit{Log: make([][]byte, extra)}
	for i := range extra {
		c.Writes = append(c.Writes, store.Write{Key: fmt.Sprint(i), Value: bytes.Repeat([]byte("v"), 1+100_000*(1/(i+1)))})
	}
	must(t, b.Commit(t.Context(), c))
	return b
}

func export(t *testing.T, b store.Backend) (string, backup.Counts) {
	var file strings.Builder
	counts, err := backup.Export(t.Context(), b, &file)
	must(t, err)
	return file.String(), counts
}

func contents(t *testing.T, b store.Backend) (lines []string) {
	records, err := b.Scan(t.Context(), store.Prefix(""))
	must(t, err)
	entries, err := b.ReadLog(t.Context(), store.LogRange{})
	must(t, err)
	for _, r := range records {
		lines = append(lines, r.Key+"="+string(r.Value))
	}
	for _, e := range entries {
		lines = append(lines, fmt.Sprint(e.Seq, e.Time.UnixNano(), string(e.Value)))
	}
	return lines
}

func TestBoltToRedisAndBack(t *testing.T) {
	from := filled(t, 1500)
	want := contents(t, from)
	for _, to := range []store.Backend{storetest.Redis(t), storetest.Bolt(t)} {
		file, counts := export(t, from)
		if counts != (backup.Counts{Records: 1505, Entries: 1504}) {
			t.Errorf("counts = %+v", counts)
		}
		must(t, to.Restore(t.Context(), backup.Read(strings.NewReader(file))))
		if diff := cmp.Diff(want, contents(t, to)); diff != "" {
			t.Fatalf("%.2000s", diff)
		}
		from = to
	}
}

func TestSecretsOpenOnlyWithAKey(t *testing.T) {
	source := filled(t, 0)
	hiding := backup.Secrets{Keys: store.NewKeys("old"), Mask: func(_ string, value []byte) ([]byte, bool) {
		return []byte("masked"), bytes.ContainsAny(value, "<\x00")
	}}
	var file strings.Builder
	_, err := hiding.Export(t.Context(), source, &file)
	if must(t, err); strings.Contains(file.String(), "<é>") || strings.Contains(file.String(), "base64") || !strings.Contains(file.String(), "trimmed") {
		t.Errorf("the file is %s", &file)
	}
	restore := func(s backup.Secrets, file string) ([]string, error) {
		b := storetest.Bolt(t)
		err := b.Restore(t.Context(), s.Read(strings.NewReader(file)))
		return contents(t, b), err
	}
	if got, err := restore(backup.Secrets{Keys: store.NewKeys("new", "old")}, file.String()); err != nil || !cmp.Equal(got, contents(t, source)) {
		t.Errorf("with the key: %q, %v", got, err)
	}
	if got, err := restore(backup.Secrets{Keys: store.NewKeys("new")}, file.String()); !errors.Is(err, backup.ErrOtherKey) || len(got) > 0 {
		t.Errorf("with another key: %q, %v", got, err)
	}
	if _, err := restore(hiding, strings.Replace(file.String(), `"encrypted":"`, `"encrypted":"AAAA`, 1)); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("damage was told as %v", err)
	}
	var unopened backup.Counts
	if got, err := restore(backup.Secrets{Unopened: unopened.Add}, file.String()); err != nil || got[1] != "键/1=masked" || unopened != (backup.Counts{Records: 2, Entries: 2}) {
		t.Errorf("with no key: %q, %+v, %v", got, unopened, err)
	}
}

func TestHarmlessChanges(t *testing.T) {
	source := filled(t, 0)
	file, _ := export(t, source)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	must(t, err)
	for name, file := range map[string]string{
		"CRLF and a BOM": "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), "UTF-16": utf16,
		"no last line feed": strings.TrimSpace(file), "blank lines": "\n" + file + "\n \n",
	} {
		t.Run(name, func(t *testing.T) {
			b := storetest.Bolt(t)
			must(t, b.Restore(t.Context(), backup.Read(strings.NewReader(file))))
			if diff := cmp.Diff(contents(t, source), contents(t, b)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestABadFileIsRefusedAndLeavesNothing(t *testing.T) {
	file, _ := export(t, filled(t, 0))
	lines := strings.SplitAfter(file, "\n")
	changed := func(old, with string) io.Reader { return strings.NewReader(strings.Replace(file, old, with, 1)) }
	storetest.Each(t, func(t *testing.T, b store.Backend) {
		for _, tt := range []struct {
			name string
			file io.Reader
			want string
		}{
			{"empty", strings.NewReader("\ufeff\r\n"), "is empty"},
			{"gzip", strings.NewReader("\x1f\x8b\x08\x00"), "not a nodbot export"},
			{"other JSON", strings.NewReader(`{"seq":1}`), "not a nodbot export"},
			{"newer", changed(`"version":`, `"version":9`), "upgrade nodbot"},
			{"changed value", changed("trimmed", "trimmer"), "checksum"},
			{"missing line", changed(lines[1], ""), "should hold 5 records"},
			{"swapped lines", changed(lines[1]+lines[2], lines[2]+lines[1]), "checksum"},
			{"broken line", changed(lines[2], "{\n"), "line 3 is not valid"},
			{"two exports", strings.NewReader(file + file), "follows its end"},
			{"failing disk", io.MultiReader(strings.NewReader(lines[0]), iotest.ErrReader(errors.New("bad sector"))), "bad sector"},
		} {
			err := b.Restore(t.Context(), backup.Read(tt.file))
			if err == nil || !strings.Contains(err.Error(), tt.want) || len(contents(t, b)) > 0 {
				t.Errorf("%s: error = %v, want %q and an empty store", tt.name, err, tt.want)
			}
		}
	})
}

func TestEveryCutIsNoticed(t *testing.T) {
	file, _ := export(t, filled(t, 0))
	for size := len(`{"format":"nodbot-export`); size < len(file)-1; size++ {
		var last error
		for _, err := range backup.Read(strings.NewReader(file[:size])) {
			last = err
		}
		if last == nil || !strings.Contains(last.Error(), "cut off") {
			t.Fatalf("after %d bytes: %v", size, last)
		}
	}
}

func TestExportReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	reader.CloseWithError(os.ErrClosed)
	if _, err := backup.Export(t.Context(), filled(t, 0), writer); !errors.Is(err, os.ErrClosed) {
		t.Errorf("error = %v", err)
	}
}
