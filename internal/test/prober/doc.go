// Package prober is a test server that tries each thing that a confined server must not be able to do, and each that it
// must. It touches only the files, sockets and processes that NewTargets made for it. It exists only on Linux.
package prober
