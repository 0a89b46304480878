package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"nodbot/approvals/msg"
	"nodbot/cmd/nodbot/config"
	"nodbot/mcp"
	"nodbot/store"
)

type loginCommand struct {
	configFlag
	Server string
}

func (c loginCommand) Run() error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	server, err := c.find(cfg.Servers)
	if err != nil {
		return misuseError{err}
	}
	ctx, stop := untilStopped()
	defer stop()
	// Opened first, so that nobody logs in for tokens that cannot be kept.
	open := reachStore
	if !hasData(cfg.Env.DataDir) {
		open = openStore
	}
	backend, err := open(ctx, cfg.Env)
	if err != nil {
		return err
	}
	if err := errors.Join(useKey(ctx, backend, &cfg.Env), backend.Close()); err != nil {
		return err
	}
	if err := mcp.Login(ctx, server, keyedStore(reopenedStore{env: cfg.Env}, cfg.Env), os.Stdout); err != nil {
		return err
	}
	if !server.Enabled {
		fmt.Printf("%s is disabled. To use it, give it enabled: true and a mode, and reload.\n", server.Name)
	}
	return nil
}

func (c loginCommand) find(servers []mcp.Server) (mcp.Server, error) {
	var remote []string
	for _, server := range servers {
		if server.Transport.Remote() {
			remote = append(remote, server.Name)
		}
	}
	i := slices.IndexFunc(servers, func(s mcp.Server) bool { return strings.EqualFold(s.Name, strings.TrimSpace(c.Server)) })
	switch {
	case i < 0 && len(remote) == 0:
		return mcp.Server{}, errors.New("the config has no server with a url; add one under mcpServers")
	case i < 0:
		return mcp.Server{}, fmt.Errorf("there is no server %.60q; use %s", c.Server, msg.Or(remote).String())
	case !servers[i].Transport.Remote():
		return mcp.Server{}, fmt.Errorf("%s is not remote, so it has no login; give a command its token in env", servers[i].Name)
	case servers[i].URL == "":
		return mcp.Server{}, fmt.Errorf("the url of %s has a variable that is not set; set it in .env", servers[i].Name)
	}
	return servers[i], nil
}

// reopenedStore reaches the store anew for each key and commit. So a command that waits
// for a browser or a server locks no data folder, and a bot may start or stop meanwhile.
type reopenedStore struct {
	noStore
	env config.Env
}

func (s reopenedStore) Get(ctx context.Context, key string) (store.Record, error) {
	backend, err := reachStore(ctx, s.env)
	if err != nil {
		return store.Record{}, err
	}
	defer backend.Close()
	return backend.Get(ctx, key)
}

func (s reopenedStore) Commit(ctx context.Context, c store.Commit) error {
	backend, err := reachStore(ctx, s.env)
	if err != nil {
		return err
	}
	defer backend.Close()
	return backend.Commit(ctx, c)
}
