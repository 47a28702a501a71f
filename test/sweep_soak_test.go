//go:build soak

package test

func init() { soaking = true }
