//go:build !linux

package launcher

func shedStartUp() {}
