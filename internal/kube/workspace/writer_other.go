//go:build !linux

package workspace

func hasWriter(string) bool { return false }
