interface StopReason {
  /** The stack reaches its root. */
  complete: boolean;
  sentence: string;
  /** The usual one. `replay/remedies` chooses what fits a given sample. */
  remedy: string | null;
}

/** Every way in which a walk can end. Scripts depend on the codes: add to them, never rename. */
export const STOP_REASONS = {
  root: {
    complete: true,
    sentence: 'The unwind table marks this frame as the outermost.',
    remedy: null,
  },
  'entry-point': {
    complete: true,
    sentence: "This is the program's entry code, and the stack above it holds argc and argv.",
    remedy: null,
  },
  'inferred-root': {
    complete: true,
    sentence:
      'A guess: no table covers this code, but its instructions show that it has no caller.',
    remedy: null,
  },
  'scheduler-root': {
    complete: true,
    sentence: "Go's scheduler starts its own stack here, so this frame has no caller.",
    remedy: null,
  },
  'morestack-root': {
    complete: true,
    sentence: 'Go starts the system stack here to grow or preempt a goroutine, which is not shown.',
    remedy: null,
  },
  'no-rule': {
    complete: false,
    sentence: 'No rule covers this address.',
    remedy: 'Add .cfi directives to the assembly, or compile with -fasynchronous-unwind-tables.',
  },
  'generated-code': {
    complete: false,
    sentence:
      'This code was generated at run time and has no unwind table, and nothing showed where its caller is.',
    remedy: 'No setting cures this: only the JIT knows the shape of this frame.',
  },
  'bad-rule': {
    complete: false,
    sentence: 'The unwind table is damaged here, or its rule cannot be carried out.',
    remedy: 'Inspect the record with `unspool deltas BINARY --at ADDRESS`, and rebuild the binary.',
  },
  'binary-missing': {
    complete: false,
    sentence: 'The binary that holds this code is not at hand.',
    remedy: 'Put the original in a folder and pass --debug-dir or --sysroot.',
  },
  'binary-changed': {
    complete: false,
    sentence: 'The binary that holds this code has changed since it was recorded.',
    remedy: 'Put the original in a folder and pass --debug-dir or --sysroot, or record again.',
  },
  'stack-copy-too-small': {
    complete: false,
    sentence: 'The stack copy is too small.',
    remedy:
      'Record with no --stack-size, so that deep stacks are joined, or use the eBPF sampler (--backend ebpf).',
  },
  'stack-page-missing': {
    complete: false,
    sentence: 'The kernel ended the stack copy early, at a page that was not in memory.',
    remedy: 'Touch large frames as they are made (-fstack-clash-protection), and avoid swapping.',
  },
  'other-stack': {
    complete: false,
    sentence: 'The signal handler ran on an alternate stack; the interrupted stack was not copied.',
    remedy: 'Install the handler without SA_ONSTACK while profiling.',
  },
  'stack-switch': {
    complete: false,
    sentence: 'The code moves to another stack here, and that stack was not copied.',
    remedy:
      'For Go, use --unwinder auto. Otherwise try --backend ebpf, or open a core of the process.',
  },
  'read-outside-stack': {
    complete: false,
    sentence: 'The rule reads memory that is no part of the copied stack.',
    remedy: 'Check the CFI with `unspool verify`, and correct it.',
  },
  'register-unknown': {
    complete: false,
    sentence: 'The rule needs a register whose value in this frame is not known.',
    remedy: 'Check that the functions called from here describe every register that they save.',
  },
  'bad-return-address': {
    complete: false,
    sentence: 'The value taken for the return address is in no executable mapping.',
    remedy: 'Check the CFI with `unspool verify`, and correct it.',
  },
  'null-return-address': {
    complete: false,
    sentence: 'The return address is zero, though no table marks this frame as the outermost.',
    remedy: 'If this function starts a thread or a coroutine, give it `.cfi_undefined`.',
  },
  'no-progress': {
    complete: false,
    sentence: "The caller's frame would not lie above this one.",
    remedy: 'Check the CFI with `unspool verify`, and correct it.',
  },
  'too-deep': {
    complete: false,
    sentence: 'The walk passed more frames than a stack copy can hold, so it is going in circles.',
    remedy: 'Check the CFI of the frames that repeat.',
  },
  'unmapped-code': {
    complete: false,
    sentence: 'The sampled address is in no mapping that was recorded.',
    remedy: 'If records were lost, record again with a lower -F.',
  },
  'exec-in-progress': {
    complete: false,
    sentence: 'The process was inside execve: its old program was gone and its new one not begun.',
    remedy: 'Nothing is wrong. --no-kernel leaves such samples out.',
  },
  'no-user-state': {
    complete: false,
    sentence:
      'The thread had no user stack: it was exiting, or is one that the kernel runs for it.',
    remedy: 'Nothing is wrong. --no-kernel leaves such samples out.',
  },
  'unsupported-abi': {
    complete: false,
    sentence: 'The process runs 32-bit code.',
    remedy: 'Build it for 64 bits.',
  },
  'fp-invalid': {
    complete: false,
    sentence: 'The frame pointer does not point at a frame record on this stack.',
    remedy: 'Use --unwinder auto, which follows the tables.',
  },
  'fp-null': {
    complete: false,
    sentence: 'The frame pointer is zero, though this frame is not the outermost.',
    remedy: 'Use --unwinder auto, which follows the tables.',
  },
  'kernel-chain-ended': {
    complete: false,
    sentence: "The kernel's frame-pointer walk ended here, short of a root. It gives no reason.",
    remedy: 'Use --unwinder auto, which follows the tables.',
  },
  'kernel-depth-limit': {
    complete: false,
    sentence: "The kernel's walk reached its limit on depth.",
    remedy: 'Raise kernel.perf_event_max_stack, or unwind with the tables.',
  },
  'no-stack-copy': {
    complete: false,
    sentence:
      "This unwinder needs registers and a stack copy, and the sample holds only the kernel's chain.",
    remedy: 'Record with `perf record --call-graph dwarf`.',
  },
  'no-kernel-chain': {
    complete: false,
    sentence: 'The sample holds no frame-pointer chain from the kernel.',
    remedy: 'Use --unwinder fp, which follows the same frame records.',
  },
  'no-call-graph': {
    complete: false,
    sentence: 'The sample holds only the address that was running.',
    remedy: 'Record with `perf record --call-graph dwarf`.',
  },
  'not-in-core': {
    complete: false,
    sentence: 'The rule reads memory that the core lacks: it was cut off, or was not dumped.',
    remedy: 'Dump again, with `ulimit -c unlimited` and room on the disk.',
  },
  'table-not-loaded': {
    complete: false,
    sentence:
      "The kernel did not yet have this code's table, and the stack copy that stood in for it was too small.",
    remedy:
      'It passes within moments of new code being mapped. A larger --stack-size bridges more.',
  },
  'table-over-budget': {
    complete: false,
    sentence: "This code's table did not fit the budget for tables in the kernel.",
    remedy: 'Record with a larger --table-budget; `unspool health` shows what each module takes.',
  },
  'rule-not-expressible': {
    complete: false,
    sentence: "The kernel's compact table cannot express the rule here.",
    remedy:
      'Record with --audit or --backend perf. `unspool deltas BINARY --stats` lists such rules.',
  },
  'ebpf-depth-limit': {
    complete: false,
    sentence: 'The eBPF sampler stops at 4,096 frames.',
    remedy: 'To see a whole stack of any depth, open a core of the process.',
  },
  'ebpf-walk-differs': {
    complete: false,
    sentence:
      'The walk in the kernel took another way from here, and did not read the words that this one needs.',
    remedy: 'Record with --audit, and please report it.',
  },
  'code-not-kept': {
    complete: false,
    sentence:
      'This code was generated at run time and has no unwind table, and the recording lacks its bytes.',
    remedy: 'Record with `unspool record`, which keeps them.',
  },
  'thread-root': {
    complete: true,
    sentence: 'A new thread starts here, just after the system call that made it.',
    remedy: null,
  },
  'fiber-root': {
    complete: true,
    sentence:
      'A fiber or coroutine starts here: this is the code that its first function returns to.',
    remedy: null,
  },
  'greenlet-root': {
    complete: true,
    sentence: 'A guess: a greenlet starts here, and the frames above it belong to other greenlets.',
    remedy: null,
  },
  'inferred-fiber-root': {
    complete: true,
    sentence: 'A guess: a fiber or coroutine starts here, at the top of a stack of its own.',
    remedy: null,
  },
  'precise-event-skid': {
    complete: false,
    sentence:
      'The event is a precise one, so its address and its stack can be from two instants, and here they do not fit.',
    remedy:
      'Record without the :p or :P modifier, as with `perf record -e cycles` or `-e cpu-clock`.',
  },
  'not-sampled': {
    complete: false,
    sentence: 'The thread is known to have spent this time, but no stack was taken during it.',
    remedy:
      'If a warning names a missing right or flag, record with that. Otherwise the time came in pieces too brief to sample.',
  },
  'frozen-frames': {
    complete: false,
    sentence:
      'This is a Java virtual thread, whose outer frames have stayed on the heap since it last yielded.',
    remedy:
      'No setting cures this. `jcmd PID Thread.dump_to_file FILE` lists whole stacks of virtual threads.',
  },
} as const satisfies Record<string, StopReason>;

export type StopCode = keyof typeof STOP_REASONS;

export const STOP_CODES = Object.keys(STOP_REASONS) as StopCode[];

export function isComplete(code: StopCode): boolean {
  return STOP_REASONS[code].complete;
}
