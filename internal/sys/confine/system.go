package confine

import "strings"

// systemPaths are what every confined program reads. Of /proc they hold only what tells of no process.
const systemPaths = `
	/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /snap /nix/store /gnu/store
	/var/lib/ca-certificates /var/cache/fontconfig
	/proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime /proc/version /proc/filesystems
	/proc/sys/kernel /proc/sys/vm /proc/sys/fs /proc/sys/net/core /proc/sys/crypto
	/sys/devices/system/cpu /sys/devices/system/node /sys/kernel/mm /sys/fs/cgroup`

// SystemPaths lists what every confined program reads.
func SystemPaths() []string { return strings.Fields(systemPaths) }
