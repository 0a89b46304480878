package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
)

// healthCommand is the probe for an image that has no shell and no curl.
type healthCommand struct{ configFlag }

// Run leaves the config itself unread: a bot goes on working while a bad edit lies in that file.
func (c healthCommand) Run() error {
	env, err := c.env()
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(env.HTTPAddr)
	if err != nil {
		return misuseError{errors.New("NODBOT_HTTP_ADDR is not set, so there is nothing to ask; set it as nodbot serve has it")}
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	direct := http.Client{Transport: &http.Transport{}, Timeout: 2 * storeCheckTime}
	request, err := http.NewRequest(http.MethodGet, "http://"+net.JoinHostPort(host, port)+"/readyz", nil)
	if err != nil {
		return err
	}
	if env.MetricsToken != "" {
		request.Header.Set("Authorization", "Bearer "+env.MetricsToken)
	}
	response, err := direct.Do(request)
	if err != nil {
		return fmt.Errorf("no bot answers at NODBOT_HTTP_ADDR: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 4096))
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("not ready: %s", strings.TrimSpace(string(body)))
	}
	_, err = os.Stdout.Write(body)
	return err
}
