package segment

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyAnExclusiveFlockOnTheSameFileNamesARank(t *testing.T) {
	holders := ParseLocks(`1: FLOCK  ADVISORY  WRITE 101 00:1a:7 0 EOF
1: -> FLOCK  ADVISORY  WRITE 102 00:1a:8 0 EOF
2: FLOCK  ADVISORY  WRITE 103 103:02:7 0 EOF
3: FLOCK  ADVISORY  READ 104 00:1a:8 0 EOF
4: POSIX  ADVISORY  WRITE 105 00:1a:8 0 EOF
5: OFDLCK ADVISORY  WRITE -1 00:1a:8 0 EOF
6: FLOCK  ADVISORY  WRITE 106 00:2b:9 0 EOF
`)
	memory, disk, unlisted := unix.Mkdev(0, 0x1a), unix.Mkdev(0x103, 2), unix.Mkdev(0, 0x2c)
	for file, want := range map[[2]uint64]int{{memory, 7}: 101, {disk, 7}: 103, {memory, 8}: 0, {unlisted, 7}: 0, {unlisted, 9}: 106} {
		if got := holders.of(file[0], file[1]); got != want {
			t.Errorf("device %x, inode %d: process %d, want %d", file[0], file[1], got, want)
		}
	}
}
