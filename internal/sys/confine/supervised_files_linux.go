//go:build linux && (amd64 || arm64)

package confine

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"patchbay/internal/text/textfile"
)

// workingFolder is AT_FDCWD as it stands in a register.
const workingFolder = 1<<32 + unix.AT_FDCWD

// fileName is how a call names a file, which is by a descriptor and the address of a path from there.
type fileName struct {
	descriptor uint64
	// path is 0 where the call means the descriptor's own file.
	path  uint64
	flags uint64
}

// perform does a call on the caller's behalf, if its file is one that the caller may use. Letting the caller go on
// after a check would not do, since another of its threads could change the path in between.
func (s supervisor) perform(c call) (int, error) {
	args := c.Args
	own := fileName{descriptor: args[0]}
	at := fileName{descriptor: args[0], path: args[1]}
	switch c.Number {
	case unix.SYS_FCHMOD:
		return 0, s.change(c, own, chmod(args[1]))
	case unix.SYS_FCHMODAT:
		return 0, s.change(c, at, chmod(args[2]))
	case unix.SYS_FCHMODAT2:
		at.flags = args[3]
		return 0, s.change(c, at, chmod(args[2]))
	case unix.SYS_FCHOWN:
		return 0, s.change(c, own, chown(args[1], args[2]))
	case unix.SYS_FCHOWNAT:
		at.flags = args[4]
		return 0, s.change(c, at, chown(args[2], args[3]))
	case unix.SYS_UTIMENSAT:
		at.flags = args[3]
		return 0, s.change(c, at, func(path string) error { return setTimes(c, path) })
	case unix.SYS_TRUNCATE:
		name := fileName{descriptor: workingFolder, path: args[0]}
		return 0, s.change(c, name, func(path string) error { return unix.Truncate(path, int64(args[1])) })
	case unix.SYS_INOTIFY_ADD_WATCH:
		return s.watch(c)
	}
	return 0, unix.EPERM
}

func chmod(mode uint64) func(string) error {
	return func(path string) error { return unix.Chmod(path, uint32(mode)) }
}

// chown gives no file to another user, which the supervisor could do if it runs as root.
func chown(user, group uint64) func(string) error {
	const unchanged = -1
	return func(path string) error {
		owner := int(int32(user))
		if owner != unchanged && owner != os.Geteuid() {
			return unix.EPERM
		}
		return unix.Chown(path, owner, int(int32(group)))
	}
}

func setTimes(c call, path string) error {
	address := c.Args[2]
	if address == 0 {
		return unix.UtimesNanoAt(unix.AT_FDCWD, path, nil, 0)
	}
	times := make([]unix.Timespec, 2)
	data, err := c.readMemory(address, binary.Size(times))
	if err != nil {
		return err
	}
	if _, err := binary.Decode(data, binary.NativeEndian, times); err != nil {
		return unix.EFAULT
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, times, 0)
}

func (s supervisor) change(c call, name fileName, apply func(path string) error) error {
	return s.use(c, name, s.allowed.writable, apply)
}

// watch is supervised because a watch on a folder tells the names of the files that are used in it.
func (s supervisor) watch(c call) (int, error) {
	process, err := unix.PidfdOpen(statusNumber(int(c.Thread), "Tgid"), 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	inotify, err := unix.PidfdGetfd(process, int(int32(c.Args[0])), 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(inotify)
	name := fileName{descriptor: workingFolder, path: c.Args[1]}
	mask := uint32(c.Args[2])
	if mask&unix.IN_DONT_FOLLOW != 0 {
		name.flags = unix.AT_SYMLINK_NOFOLLOW
	}
	var watch int
	err = s.use(c, name, s.allowed.readable, func(path string) error {
		watch, err = unix.InotifyAddWatch(inotify, path, mask&^unix.IN_DONT_FOLLOW)
		return err
	})
	return watch, err
}

// use opens the file that a call names. If that lies in one of the folders, it passes apply a path that can lead to no
// other file.
func (s supervisor) use(c call, name fileName, folders []string, apply func(path string) error) error {
	fd, err := c.open(name)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := s.checkWaiting(c); err != nil {
		return err
	}
	pinned := "/proc/self/fd/" + strconv.Itoa(fd)
	location, err := os.Readlink(pinned)
	if err != nil || !textfile.WithinAny(folders, location) {
		return unix.EPERM
	}
	return apply(pinned)
}

// open finds a file as the caller would, and opens it with O_PATH, which has no effect on it.
func (c call) open(name fileName) (int, error) {
	descriptor := int(int32(name.descriptor))
	if name.path == 0 {
		if descriptor == unix.AT_FDCWD {
			return 0, unix.EFAULT
		}
		return c.openDescriptor(descriptor)
	}
	path, err := c.readPath(name.path)
	if err != nil {
		return 0, err
	}
	if path == "" && name.flags&unix.AT_EMPTY_PATH != 0 {
		return c.openDescriptor(descriptor)
	}
	// C libraries name a descriptor in this way, and here "self" would be the supervisor.
	if rest, found := strings.CutPrefix(path, "/proc/self/fd/"); found {
		if number, err := strconv.Atoi(rest); err == nil {
			return c.openDescriptor(number)
		}
	}
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if name.flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how.Flags |= unix.O_NOFOLLOW
	}
	if filepath.IsAbs(path) {
		return unix.Openat2(unix.AT_FDCWD, path, &how)
	}
	folder, err := c.openDescriptor(descriptor)
	if err != nil {
		return 0, err
	}
	defer unix.Close(folder)
	return unix.Openat2(folder, path, &how)
}

func (c call) openDescriptor(descriptor int) (int, error) {
	path := fmt.Sprintf("/proc/%d/fd/%d", c.Thread, descriptor)
	if descriptor == unix.AT_FDCWD {
		path = fmt.Sprintf("/proc/%d/cwd", c.Thread)
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return 0, unix.EBADF
	}
	return fd, err
}

func (c call) readPath(address uint64) (string, error) {
	data, err := c.readMemory(address, unix.PathMax)
	if err != nil {
		return "", err
	}
	path, _, ended := bytes.Cut(data, []byte{0})
	if !ended {
		return "", unix.ENAMETOOLONG
	}
	return string(path), nil
}

// readMemory returns fewer bytes than asked where the caller's memory ends.
func (c call) readMemory(address uint64, size int) ([]byte, error) {
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/mem", c.Thread), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	data := make([]byte, size)
	length, err := unix.Pread(fd, data, int64(address))
	if err != nil {
		return nil, unix.EFAULT
	}
	return data[:length], nil
}
