// Package e2e tests the built binary as its users meet it, on both platforms and both stores.
package e2e
