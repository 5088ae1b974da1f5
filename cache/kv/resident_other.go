//go:build !linux

package kv

func releaseValueLog([]byte) {}
