package confine

import (
	"os"
	"slices"
	"strings"

	"patchbay/internal/text/textfile"
)

// systemPaths are what every confined program reads. Of /proc they hold only what tells of no process.
const systemPaths = `
	/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /snap /nix/store /gnu/store
	/var/lib/ca-certificates /var/cache/fontconfig
	/proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime /proc/version /proc/filesystems
	/proc/sys/kernel /proc/sys/vm /proc/sys/fs /proc/sys/net/core /proc/sys/crypto
	/sys/devices/system/cpu /sys/devices/system/node /sys/kernel/mm /sys/fs/cgroup`

// systemFolders returns where the system's paths really are.
func systemFolders() []string { return textfile.ResolveAll(strings.Fields(systemPaths)...) }

// personsHome is no part of the system, though some systems keep homes below /usr or /opt. It is "" if it is unknown.
func personsHome() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return textfile.Resolve(home)
}

// IsSystem reports whether every confined program reads a path that has no links.
func IsSystem(path string) bool {
	home := personsHome()
	return slices.ContainsFunc(systemFolders(), func(folder string) bool {
		holdsHome := folder != home && textfile.Within(folder, home)
		isLeftOut := holdsHome && textfile.Within(home, path)
		return textfile.Within(folder, path) && !isLeftOut
	})
}

// IsKernels reports whether a path that has no links is a device, or one of the kernel's views of the machine.
func IsKernels(path string) bool { return textfile.WithinAny([]string{"/dev", "/proc", "/sys"}, path) }
