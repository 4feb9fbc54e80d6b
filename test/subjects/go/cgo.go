package main

// int twice(int value) { return 2 * value; }
import "C"

// Linking C moves Go's code away from the start of .text.
var _ = C.twice(1)
