package mcp

import (
	"fmt"
	"strconv"
	"syscall"
	"testing"
	"time"

	"nodbot/approvals/tools"
)

func (p testPool) pidIn(session string) (pid int, slot tools.Slot) {
	p.t.Helper()
	slot, err := p.Reserve(p.context(), "s", session, true, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(slot.Release)
	tool, _ := slot.Tool("s_pid")
	result, err := slot.Call(p.context(), tool, nil, tools.CallOptions{})
	if pid, _ = strconv.Atoi(result.Text()); pid == 0 {
		p.t.Fatal(result, err)
	}
	return pid, slot
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestEachConversationHasItsOwnProcess(t *testing.T) {
	t.Parallel()
	s := playing("plain")
	s.PerSession = true
	p := newPool(t, s)
	pids, slots := map[int]bool{}, []tools.Slot{}
	first, _ := p.pidIn("0")
	for i := 1; i < maxSessions; i++ {
		pid, slot := p.pidIn(fmt.Sprint(i))
		pids[pid], slots = true, append(slots, slot)
	}
	again, _ := p.pidIn("0")
	equal(t, "the process of a second call", again, first)
	equal(t, "other processes", len(pids), maxSessions-1)
	equal(t, "running", p.status("s").Running, maxSessions+1)
	contains(t, names(p.Known()), "s_pid")

	slots[0].Release()
	p.KeepAlive("s", "1", "a", time.Now().Add(time.Hour))
	_, err := p.Reserve(p.context(), "s", "one more", true, nil)
	contains(t, message(t, err), "8 conversations are using it")

	p.KeepAlive("s", "1", "a", time.Time{})
	p.pidIn("one more")
	for pid := range pids {
		if !alive(pid) {
			delete(pids, pid)
		}
	}
	equal(t, "processes left after one made room", len(pids), maxSessions-2)
	p.Close()
	equal(t, "alive after Close", alive(first), false)
}

func TestAnIdleConversationsProcessEnds(t *testing.T) {
	t.Parallel()
	s := playing("plain")
	s.PerSession, s.IdleTimeout = true, 50*time.Millisecond
	p := newPool(t, s)
	pid, slot := p.pidIn("a")
	slot.Release()
	eventually(t, "the process to end", func() bool { return !alive(pid) })
	if next, _ := p.pidIn("a"); next == pid {
		t.Error("no new process was started")
	}
}
