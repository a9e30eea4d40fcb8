// Package confine starts a program that can reach only what it was granted, as can all its children.
//
// On Linux, Start runs this same binary as a launcher, which restricts itself and then becomes the program. Landlock
// decides which files it may open. A seccomp filter refuses what Landlock does not cover. A few calls, such as chmod,
// are harmless on the program's own files and harmful on others; the filter passes those to a supervisor, which is a
// goroutine of the process that called Start. Other systems cannot confine, and Start says so.
package confine

import "patchbay/internal/sys/proc"

// Policy is all that a confined program may reach, besides the system's own files. Every path is absolute.
type Policy struct {
	Grants Grants
	// Readable is what it reads without a grant: its program, its runtime and the project.
	Readable []string
	// Private is its home, temporary folder and package cache. Start creates it. It may lie in a hidden folder.
	Private string
	// Hidden lists the folders that it cannot reach, whatever is granted above them. They need not exist.
	Hidden []string
	// Exempt lists what it reads even inside a hidden folder, such as the plugin that it came with.
	Exempt []string
}

// Process is a confined program that has started.
type Process struct {
	*proc.Process
	// Notes are sentences that tell the person where a grant gives less than it seems to.
	Notes []string
	// releases stop the supervisor and the proxy. Each may be called twice.
	releases []func()
}

// Stop ends the tree gently, and then its supervisor and proxy. The caller must have closed the program's stdin.
func (p *Process) Stop() {
	p.Process.Stop()
	p.release()
}

// Kill ends the tree at once, and then its supervisor and proxy.
func (p *Process) Kill() {
	if p.Process != nil {
		p.Process.Kill()
	}
	p.release()
}

func (p *Process) release() {
	for _, release := range p.releases {
		release()
	}
}

// UnsupportedError says that this system cannot enforce what was asked, so that nothing was started.
type UnsupportedError struct {
	// Reason says what the system lacks.
	Reason string
	// Advice says what to do about it.
	Advice string
}

func (e *UnsupportedError) Error() string {
	return "it cannot be confined here: " + e.Reason + "; " + e.Advice
}

// liftAdvice is the way out on any system.
const liftAdvice = "run it with all your access, with `patchbay mcp confine NAME --off`"
