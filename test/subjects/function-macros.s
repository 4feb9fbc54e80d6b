# `open` and `close` make a global function. `begin` and `end` also give it a table entry.

.macro open name
	.globl \name
	.type \name, @function
\name:
.endm

.macro close name
	.size \name, .-\name
.endm

.macro begin name
	open \name
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	close \name
.endm
