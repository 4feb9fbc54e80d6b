/** What a guessed step rests on, in the words of its explanation. */
export const EVIDENCE = {
  unswitched:
    "A guess: this function of Go's runtime can move the stack pointer, but by its instructions it has not done so here, or has moved it back. The row was applied.",
  injected:
    "A guess: Go's signal handler made the interrupted code appear to call this function, after pushing that code's link register.",
  callback:
    "A guess: C has called back into Go, and the runtime has linked this frame to the goroutine's call into C. The C frames between are on the system stack, and are left out.",
  'scheduler-root':
    "By its instructions, this function of Go's runtime has started the system stack afresh. It never returns.",
  'morestack-root':
    'By its instructions, morestack has started the system stack afresh. It never returns, and the goroutine that it serves is not shown.',
  'go-record':
    "A guess: the stack pointer is no guide here, but the frame pointer is this function's own, and its record was read.",
  'joins-chain':
    "A guess: this frame's record is outside the stack copy. The kernel's frame-pointer chain agrees with the copy at each record up to this one, so the caller is its next address.",
  'in-chain':
    "A guess: this Go function keeps a frame record here, so the caller is the next address in the kernel's frame-pointer chain.",
  'lost-caller':
    'A guess: this function has no frame record, and its return address is out of reach. The caller is the one function whose code calls it and fits the frames on either side. If that calls it in several places, the line may be wrong.',
  'jit-frame':
    'A guess: this code was generated and has no table, and nothing shows that it lacks a frame, so the frame pointer was followed.',
  'jit-stale-top':
    'A guess: this code was generated and has no table. A return address is at the top of its stack, but nothing shows a prologue or an epilogue, so that was taken to be stale and the frame pointer was followed. If it is live, the caller is skipped.',
  'jit-frameless':
    'A guess: this code was generated and has no table. Its instructions or its registers show that it has no frame here, so the return address is where the call left it.',
  'jit-pushed':
    'A guess: this code was generated and has no table. It has pushed the frame pointer and not yet set it, so the return address is the second word of the stack.',
  'jit-register':
    "A guess: this code of V8's has no table, and has popped its return address into a register.",
  'sp-from-record':
    "A guess: generated code did not give this frame's stack pointer. The table says where the function keeps its frame record, so the row was applied from the frame pointer.",
} as const;

export type Evidence = keyof typeof EVIDENCE;
