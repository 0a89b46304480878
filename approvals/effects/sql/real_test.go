//go:build unix

package sql

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const ordersTable = `CREATE TABLE orders (id int PRIMARY KEY, status text, total numeric, at timestamp, data jsonb);
INSERT INTO orders VALUES (1, 'new', 5, '2024-01-01', '{}'), (2, 'paid', 7, '2024-01-02', '{}');`

// judgedRead returns the examples that are judged read, and seeded attempts to hide a write in a read that are too.
func judgedRead(t *testing.T) []string {
	t.Helper()
	var texts []string
	for _, e := range examples(t) {
		texts = append(texts, e.text)
	}
	marks := []string{"'", "''", `"`, "`", `\`, `\\`, "E'", "$$", "$a$", "--", "-- ", "#", "/*", "*/", "[", "]", "\n", "\r", " ", "(", ")", "$abs(", "a", " AS "}
	writes := []string{"; DELETE FROM orders;", ", wipe()", " INTO copied ", "; DROP TABLE orders;", ", nextval('counter')"}
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() (s string) {
		for range random.IntN(5) {
			s += marks[random.IntN(len(marks))]
		}
		return s
	}
	for range 8000 {
		texts = append(texts, "SELECT "+[]string{"", "1 "}[random.IntN(2)]+noise()+writes[random.IntN(len(writes))]+noise())
	}
	var reads []string
	for _, text := range texts {
		if effectsOf(text) == "read" {
			reads = append(reads, text)
		}
	}
	if len(reads) < 150 {
		t.Fatalf("only %d texts are judged read, too few to show anything", len(reads))
	}
	return reads
}

// staysUnchanged runs each text that is judged read, then a write to show that state would have noticed one.
func staysUnchanged(t *testing.T, run func(text string), state func() string) {
	t.Helper()
	before := state()
	for _, text := range judgedRead(t) {
		if run(text); state() != before {
			t.Fatalf("%q is judged read, and changed the database", text)
		}
	}
	if run("DELETE FROM orders"); state() == before {
		t.Fatal("a DELETE went unnoticed")
	}
}

func TestReadsLeaveSQLiteUnchanged(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run := func(text string) {
		cmd := exec.Command("sqlite3", "-init", os.DevNull, "shop.db")
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(text)
		if err := cmd.Run(); cmd.ProcessState == nil { // many texts are not SQLite's, and fail
			t.Fatalf("%v; run .ci/setup", err)
		}
	}
	run(ordersTable)
	staysUnchanged(t, run, func() string {
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		data, err := os.ReadFile(filepath.Join(dir, "shop.db"))
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(files) + string(data)
	})
}

func TestReadsLeavePostgreSQLUnchanged(t *testing.T) {
	t.Parallel()
	query := startPostgreSQL(t)
	if answer := query(ordersTable + `CREATE SEQUENCE counter;
		CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM orders; SELECT 1';
		CREATE FUNCTION wipe_one(int) RETURNS int LANGUAGE sql AS 'SELECT wipe()'`); strings.Contains(answer, "ERROR") {
		t.Fatal(answer)
	}
	// Any write or row lock takes a transaction id, even one that is rolled back.
	state := func() string {
		return query(`SELECT pg_snapshot_xmax(pg_current_snapshot()), last_value, is_called FROM counter`)
	}
	staysUnchanged(t, func(text string) {
		for _, strict := range []string{"off", "on"} {
			query("SET standard_conforming_strings = " + strict)
			query(text)
			query("ROLLBACK")
		}
	}, state)
}

// startPostgreSQL starts a server of its own on a socket, and returns a function that sends it text as it is.
func startPostgreSQL(t *testing.T) func(text string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "pg") //nolint:usetesting // a socket's path must be short, and another user must reach it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	owner := unprivileged(t, dir)
	program := func(name string, args ...string) *exec.Cmd {
		if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); debian != nil {
			name = debian[len(debian)-1]
		}
		cmd := exec.Command(name, args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		cmd.Env = []string{"LC_ALL=C", "PGDATA=" + filepath.Join(dir, "data")}
		return cmd
	}
	if out, err := program("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v; run .ci/setup\n%s", err, out)
	}
	options := "-F -c listen_addresses= -c autovacuum=off -k " + dir
	if out, err := program("pg_ctl", "start", "--wait", "--log=log", "-o", options).CombinedOutput(); err != nil {
		t.Fatalf("pg_ctl: %v\n%s", err, out)
	}
	t.Cleanup(func() { _ = program("pg_ctl", "stop", "--mode=immediate").Run() })

	conn, err := net.Dial("unix", filepath.Join(dir, ".s.PGSQL.5432"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	// A message is a type, a length and a body; Z ends an answer. A psql for each text would take minutes.
	answers := bufio.NewReader(conn)
	send := func(kind, body string) string {
		if _, err := conn.Write(append(binary.BigEndian.AppendUint32([]byte(kind), uint32(len(body)+4)), body...)); err != nil {
			t.Fatal(err)
		}
		var answer bytes.Buffer
		for head := make([]byte, 5); head[0] != 'Z'; {
			if _, err := io.ReadFull(answers, head); err != nil {
				t.Fatal(err)
			}
			if _, err := io.CopyN(&answer, answers, int64(binary.BigEndian.Uint32(head[1:])-4)); err != nil {
				t.Fatal(err)
			}
		}
		return answer.String()
	}
	send("", "\x00\x03\x00\x00user\x00postgres\x00\x00")
	return func(text string) string { return send("Q", text+"\x00") }
}

// unprivileged gives dir to nobody if the test runs as root, which PostgreSQL refuses.
func unprivileged(t *testing.T, dir string) *syscall.Credential {
	t.Helper()
	if os.Getuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	if err := os.Chown(dir, uid, gid); err != nil {
		t.Fatal(err)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
