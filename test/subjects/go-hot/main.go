// mix is too large for the compiler to inline, unless a profile shows that a call of it is hot.
package main

import "os"

func mix(x uint64) uint64 {
	x ^= x<<13 + x>>7 + x*31 + x%1009
	x ^= x<<11 + x>>5 + x*37 + x%1013
	x ^= x<<17 + x>>3 + x*41 + x%1019
	x ^= x<<19 + x>>9 + x*43 + x%1021
	x ^= x<<23 + x>>2 + x*47 + x%1031
	return x
}

// It is inlined anyway, so its own start line comes from the inline tree.
func step(x uint64) uint64 {
	return mix(x) // hot
}

func main() {
	x := mix(uint64(len(os.Args))) // cold
	for x != 1 {
		x = step(x + 1)
	}
}
