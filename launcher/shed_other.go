//go:build !linux

package launcher

// ShedStartUp does nothing on this system.
func ShedStartUp() {}
