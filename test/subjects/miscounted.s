# Functions that return, each with a table that is wrong in one known way. Labels mark the faults.
	.text
	.include "function-macros.s"

# The push is described one instruction late.
begin late_push
	push %rbx
fault_late_push:
	mov $3, %eax
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
end late_push

# The CFA stays on rbp, which is the caller's again.
begin stale_frame
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	pop %rbp
fault_stale_frame:
	ret
end stale_frame

# The return address is found, but not the caller's r12.
begin unsaid_save
	push %r12
	.cfi_def_cfa_offset 16
	not %r12
fault_unsaid_save:
	pop %r12
	.cfi_def_cfa_offset 8
	ret
end unsaid_save

# A large frame that the table never gives back.
begin large_frame
	sub $20000, %rsp
	.cfi_def_cfa_offset 20008
	add $20000, %rsp
fault_large_frame:
	ret
end large_frame

open no_table
	push %rbx
	pop %rbx
	ret
close no_table

# All right, though it reads the pc with a call, pops its return address, and fills with `rep`.
begin unusual
	call 1f
1:	.cfi_adjust_cfa_offset 8
	pop %rax
	.cfi_adjust_cfa_offset -8
	call 2f
	pop %rdx
	.cfi_remember_state
	.cfi_def_cfa_offset 0
	.cfi_register %rip, %rdx
	lea filled(%rip), %rdi
	mov $1000000, %ecx
	rep stosb
	jmp *%rdx
2:	.cfi_restore_state
	.cfi_def_cfa_offset 16
	ret
end unusual

	.lcomm filled, 1000000
	.section .note.GNU-stack, "", @progbits
