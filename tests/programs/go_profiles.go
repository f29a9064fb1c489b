// Writes the profiles of Go's own runtime: cpu.pb.gz, heap.pb.gz, block.pb.gz and heap.txt.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var kept [][]byte
var sum int

func inlined(i int) int { return i * i % 7 * i % 11 * i % 13 * i % 17 * i % 19 }

//go:noinline
func spin() {
	for i := 0; i < 100000000; i++ {
		sum += inlined(i)
	}
}

//go:noinline
func keep() { kept = append(kept, make([]byte, 1<<16)) }

func write(profile, path string, debug int) {
	file, _ := os.Create(path)
	pprof.Lookup(profile).WriteTo(file, debug)
	file.Close()
}

func main() {
	runtime.MemProfileRate = 1
	runtime.SetBlockProfileRate(1)
	file, _ := os.Create("cpu.pb.gz")
	pprof.StartCPUProfile(file)
	spin()
	pprof.Do(context.Background(), pprof.Labels("tenant", "big one"), func(context.Context) { spin() })
	pprof.StopCPUProfile()
	file.Close()
	for i := 0; i < 100; i++ {
		keep()
	}
	<-time.After(time.Millisecond)
	runtime.GC()
	write("heap", "heap.pb.gz", 0)
	write("block", "block.pb.gz", 0)
	write("heap", "heap.txt", 1)
}
