# For causes.c: one function for each way of misleading a frame-pointer walk. None returns.
	.text
	.include "function-macros.s"

# An instruction that never runs, so that a last call returns within its function.
.macro finish name
	ret
	end \name
.endm

.macro lower bytes
	sub $\bytes, %rsp
	.cfi_adjust_cfa_offset \bytes
.endm

.macro save_rbp
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
.endm

.macro make_frame
	save_rbp
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
.endm

begin frameless
1:	jmp 1b
finish frameless

begin roomy_leaf
	lower 264
1:	jmp 1b
finish roomy_leaf

begin no_pointer
	lower 8
	call spin
finish no_pointer

# recursive > framed_between > recursive > framed_between > spin
begin recursive
	lower 8
	call framed_between
finish recursive

begin framed_between
	make_frame
	xorb $1, turn(%rip)
	jz 1f
	call recursive
1:	call spin
finish framed_between

begin clobbering
	save_rbp
	mov $42, %ebp
	call spin
finish clobbering

begin pointing_at_local
	save_rbp
	lower 32
	movq $0, 8(%rsp)
	mov %rsp, %rbp
	call spin
finish pointing_at_local

begin slow_prologue
1:	jmp 1b
	make_frame
	call spin
finish slow_prologue

begin slow_epilogue
	make_frame
	pop %rbp
	.cfi_def_cfa %rsp, 8
1:	jmp 1b
finish slow_epilogue

begin switching
	make_frame
	lea other_stack_end(%rip), %rsp
	call spin
finish switching

# The table takes a code address that follows no call for the return address.
begin wrong_table
	make_frame
	lea frameless(%rip), %rax
	inc %rax
	push %rax
	push %rax
	.cfi_def_cfa %rsp, 8
	call spin
finish wrong_table

# Here that address does follow a call, so that only the code speaks against the table.
begin stale_table
	make_frame
	push 8(%rbp)
	push 8(%rbp)
	.cfi_def_cfa %rsp, 8
	call spin
finish stale_table

	.bss
turn:	.zero 1
	.balign 16
	.zero 65536
other_stack_end:

	.section .note.GNU-stack, "", @progbits
