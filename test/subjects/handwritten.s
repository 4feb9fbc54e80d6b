# Functions that spin for ever, each with a different kind of unwind table, or none.
	.text
	.include "function-macros.s"

# Its row would be wrong for the function after it.
open described_leaf
	.cfi_startproc
1:	jmp 1b
	.cfi_endproc
close described_leaf

open no_cfi
	push %rbx
	push %r12
1:	jmp 1b
close no_cfi

open no_cfi_with_frame
	push %rbp
	mov %rsp, %rbp
	push %rbx
1:	jmp 1b
close no_cfi_with_frame

# odd_outer > odd_middle > odd_inner. Each step needs a register that the one before recovers.
open odd_outer
	.cfi_startproc
	lea 8(%rsp), %r12
	.cfi_def_cfa %r12, 0
	pop %r13
	.cfi_register %rip, %r13
	sub $4096, %rsp
	call odd_middle
	.cfi_endproc
close odd_outer

open odd_middle
	.cfi_startproc
	push %r13
	.cfi_def_cfa_offset 16
	# r13 is at the address: CFA, 16, minus
	.cfi_escape 0x10, 13, 2, 0x40, 0x1c
	# r12 is the value: CFA + 4096, as a signed multiple of -8
	.cfi_escape 0x15, 12, 0x80, 0x7c
	xor %r12d, %r12d
	xor %r13d, %r13d
	lea 16(%rsp), %rbx
	# The CFA is: rbx+0
	.cfi_escape 0x0f, 2, 0x73, 0
	call odd_inner
	.cfi_endproc
close odd_middle

open odd_inner
	.cfi_startproc
	not %rbx
	# rbx is the value: rbx+0, not
	.cfi_escape 0x16, 3, 3, 0x73, 0, 0x20
	mov %r15, %r14
	.cfi_register %r15, %r14
1:	jmp 1b
	.cfi_endproc
close odd_inner

# red_zone_outer's CFA is in rbx, which red_zone_inner keeps below the stack pointer, out of the copy.
open red_zone_outer
	.cfi_startproc
	lea 8(%rsp), %rbx
	.cfi_def_cfa %rbx, 0
	call red_zone_inner
	.cfi_endproc
close red_zone_outer

open red_zone_inner
	.cfi_startproc
	mov %rbx, -8(%rsp)
	.cfi_offset %rbx, -16
	add $16, %rbx
1:	jmp 1b
	.cfi_endproc
close red_zone_inner

# The table forgets the push, so a small number is taken for the return address.
open wrong_cfi
	.cfi_startproc
	push $42
1:	jmp 1b
	.cfi_endproc
close wrong_cfi

# The CFA is: skip -3, which jumps to itself.
open looping_cfi
	.cfi_startproc
	.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
1:	jmp 1b
	.cfi_endproc
close looping_cfi

	.section .note.GNU-stack, "", @progbits
