//go:build !faults

package main

import "nodbot/store"

// withFaults does something only in a test's build, which has the tag faults.
func withFaults(backend store.Backend) store.Backend { return backend }
