# A 32-bit program that spins for ever.
	.globl _start
_start:
	jmp _start
