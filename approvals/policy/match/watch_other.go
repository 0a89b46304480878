//go:build !linux

package match

func watchedChanges() uint64 { return 1 }

func watchName(string) bool { return false }
