// job SECONDS: spends that much CPU time in boot;hot and boot;indirect;cool. The two leaves make no
// frame, so frame pointers skip their callers, and indirect is called through a pointer.
package main

import (
	"os"
	"strconv"
	"syscall"
)

var sink uint64

//go:noinline
func hot() {
	for i := uint64(0); i < 1000000; i++ {
		sink = sink*3 + i
	}
}

//go:noinline
func cool() {
	for i := uint64(0); i < 100000; i++ {
		sink = sink*5 + i
	}
}

func indirect() {
	cool()
	sink++
}

var step = indirect

//go:noinline
func boot(seconds float64) {
	var usage syscall.Rusage
	for float64(usage.Utime.Nano()) < seconds*1e9 {
		hot()
		step()
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	boot(seconds)
}
