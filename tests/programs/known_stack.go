// Spends its time under main.main;main.outer;main.middle;main.spin, where middle is inlined.
package main

var sink uint64

//go:noinline
func spin(turns uint64) {
	for turn := uint64(0); turn < turns; turn++ {
		sink = sink*3 + turn
	}
}

func middle(turns uint64) {
	spin(turns)
}

//go:noinline
func outer() {
	middle(40000000)
	sink++
}

func main() {
	outer()
}
