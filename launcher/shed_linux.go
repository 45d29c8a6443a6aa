package launcher

import (
	"debug/elf"
	"syscall"
)

// ShedStartUp unmaps the pages of code that starting has touched. They are mostly
// the initialisers of libraries that this process never calls, and the kernel maps back
// any that it does use. A failure only leaves them resident.
func ShedStartUp() {
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer self.Close()
	for _, segment := range self.Progs {
		// Only in a fixed-address executable are these addresses the real ones.
		if self.Type == elf.ET_EXEC && segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, uintptr(segment.Vaddr), uintptr(segment.Memsz), syscall.MADV_DONTNEED)
		}
	}
}
