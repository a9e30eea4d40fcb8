//go:build linux && (amd64 || arm64)

package confine

import (
	"math"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// These are offsets in the kernel's seccomp_data.
const (
	numberOffset    = 0
	archOffset      = 4
	argumentsOffset = 16
	argumentBytes   = 8
	wordBytes       = 4
)

// action is what the filter does with a system call.
type action uint32

const (
	allow     action = unix.SECCOMP_RET_ALLOW
	supervise action = unix.SECCOMP_RET_USER_NOTIF
	kill      action = unix.SECCOMP_RET_KILL_PROCESS
	refuse           = unix.SECCOMP_RET_ERRNO | action(unix.EPERM)
	// absent makes a call look unknown, so that programs fall back on an older one.
	absent = unix.SECCOMP_RET_ERRNO | action(unix.ENOSYS)
)

func fail(errno unix.Errno) action {
	return unix.SECCOMP_RET_ERRNO | action(errno)
}

// exception compares some bits of an argument with a value. It sees only the low 32 bits, as the kernel does for
// these arguments, so that a caller gains nothing by setting the others.
type exception struct {
	argument uint32
	mask     uint32
	value    uint32
	test     bpf.JumpTest
	action   action
}

func when(argument, value uint32, then action) exception {
	return whenBits(argument, math.MaxUint32, value, then)
}

func whenBits(argument, mask, value uint32, then action) exception {
	return exception{argument: argument, mask: mask, value: value, test: bpf.JumpEqual, action: then}
}

func refuseUnlessFirst(value uint32) exception {
	e := when(0, value, refuse)
	e.test = bpf.JumpNotEqual
	return e
}

// callRule decides one system call, by its first exception that applies, or else by its action.
type callRule struct {
	number     uint32
	action     action
	exceptions []exception
}

func rule(number uint32, otherwise action, exceptions ...exception) callRule {
	return callRule{number: number, action: otherwise, exceptions: exceptions}
}

func each(then action, numbers ...uint32) []callRule {
	rules := make([]callRule, len(numbers))
	for i, number := range numbers {
		rules[i] = rule(number, then)
	}
	return rules
}

// instructions ends in a return on every path, so the next rule still finds the call's number loaded.
func (r callRule) instructions() []bpf.Instruction {
	var body []bpf.Instruction
	for _, e := range r.exceptions {
		body = append(body,
			bpf.LoadAbsolute{Off: argumentsOffset + e.argument*argumentBytes, Size: wordBytes},
			bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: e.mask},
			bpf.JumpIf{Cond: e.test, Val: e.value, SkipFalse: 1},
			bpf.RetConstant{Val: uint32(e.action)},
		)
	}
	body = append(body, bpf.RetConstant{Val: uint32(r.action)})
	skip := bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.number, SkipFalse: uint8(len(body))}
	return append([]bpf.Instruction{skip}, body...)
}

// program allows the calls that no rule names. Another architecture's calls have other numbers, so they end the
// process. Calls above the last that was reviewed look unknown, and that takes in those of x32.
//
// go-seccomp-bpf could assemble most of this. But it fills its tables of calls when it is loaded, which costs every
// command 165 KB and 0.3 ms, and version 1.6 has no name for file_setattr.
func program(rules []callRule) []bpf.Instruction {
	all := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: wordBytes},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: nativeArch, SkipTrue: 1},
		bpf.RetConstant{Val: uint32(kill)},
		bpf.LoadAbsolute{Off: numberOffset, Size: wordBytes},
		bpf.JumpIf{Cond: bpf.JumpGreaterThan, Val: lastReviewedCall, SkipFalse: 1},
		bpf.RetConstant{Val: uint32(absent)},
	}
	for _, r := range rules {
		all = append(all, r.instructions()...)
	}
	return append(all, bpf.RetConstant{Val: uint32(allow)})
}
