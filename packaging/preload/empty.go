package main

import (
	"debug/elf"
	"encoding/binary"
	"unsafe"
)

// emptyLibrary is a 32-bit library with no code and no symbols. AArch64's compilers cannot build one.
func emptyLibrary(machine elf.Machine, flags uint32) ([]byte, error) {
	var file struct {
		Header   elf.Header32
		Segments [3]elf.Prog32
		Dynamic  [6]elf.Dyn32
		Hash     [4]uint32
		Symbol   elf.Sym32
		Strings  [4]byte
	}
	const readWrite, largestPage = uint32(elf.PF_R | elf.PF_W), 64 << 10
	size, dynamic, dynamicSize := uint32(unsafe.Sizeof(file)), uint32(unsafe.Offsetof(file.Dynamic)), uint32(unsafe.Sizeof(file.Dynamic))
	file.Header = elf.Header32{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS32), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_DYN), Machine: uint16(machine), Version: uint32(elf.EV_CURRENT), Flags: flags,
		Ehsize: uint16(unsafe.Sizeof(file.Header)), Phoff: uint32(unsafe.Offsetof(file.Segments)),
		Phentsize: uint16(unsafe.Sizeof(file.Segments[0])), Phnum: uint16(len(file.Segments)),
	}
	file.Segments = [...]elf.Prog32{
		{Type: uint32(elf.PT_LOAD), Filesz: size, Memsz: size, Flags: readWrite, Align: largestPage},
		{Type: uint32(elf.PT_DYNAMIC), Off: dynamic, Vaddr: dynamic, Filesz: dynamicSize, Memsz: dynamicSize, Flags: readWrite, Align: 4},
		{Type: uint32(elf.PT_GNU_STACK), Flags: readWrite}, // without it, the program's stack would become executable
	}
	file.Dynamic = [...]elf.Dyn32{
		{Tag: int32(elf.DT_HASH), Val: uint32(unsafe.Offsetof(file.Hash))},
		{Tag: int32(elf.DT_SYMTAB), Val: uint32(unsafe.Offsetof(file.Symbol))},
		{Tag: int32(elf.DT_SYMENT), Val: elf.Sym32Size},
		{Tag: int32(elf.DT_STRTAB), Val: uint32(unsafe.Offsetof(file.Strings))},
		{Tag: int32(elf.DT_STRSZ), Val: uint32(len(file.Strings))},
		{Tag: int32(elf.DT_NULL)},
	}
	file.Hash = [...]uint32{1, 1, 0, 0} // one bucket and one chain, both empty
	return binary.Append(nil, binary.LittleEndian, file)
}
