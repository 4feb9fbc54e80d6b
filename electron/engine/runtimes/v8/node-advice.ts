/** Where V8's heap was not read, as in a perf.data, Node must be asked for names. This notices where it was not. */
import type { AddressSpace } from '../../process/address-space.ts';
import { SpaceCursor } from '../../process/space-cursor.ts';
import type { FrameList } from '../../unwind/frame-list.ts';
import type { Language } from '../../unwind/language.ts';
import type { Adviser } from '../../unwind/runtime.ts';
import type { Site } from '../../unwind/sites.ts';
import { Walk } from '../../unwind/walk.ts';
import { hasHeap } from './kept-heap.ts';

const Sign = { none: 0, javaScript: 1, interpreter: 2 };
/** V8's builtins go by one name in the binary and by another in a perf map. */
const INTERPRETER = /InterpreterEntryTrampoline$|^Builtins_\w+Handler$|^BytecodeHandler:/;
const INTERPRETED_FUNCTION = /^(?:InterpretedFunction:|\w+:~)/;

function signOf({ module, symbol }: Site): number {
  const name = symbol?.name ?? '';
  if (INTERPRETER.test(name)) return Sign.javaScript | Sign.interpreter;
  return module.kind === 'anonymous' || name.startsWith('Builtins_') ? Sign.javaScript : Sign.none;
}

/** V8 lists bytecode in any case. Only with the flag does each function get code of its own. */
function namesInterpretedFunctions(space: AddressSpace): boolean {
  const atEnd = new SpaceCursor(space).moveTo(Infinity);
  const isCode = (address: number): boolean => atEnd.find(address)?.module.kind === 'anonymous';
  return space.jits.some(({ table }) =>
    table.entries.some(({ name, start }) => INTERPRETED_FUNCTION.test(name) && isCode(start)),
  );
}

export class NodeAdvice implements Adviser {
  private readonly signs = new WeakMap<Site, number>();
  private readonly seen = new Map<AddressSpace, number>();
  private readonly language: Language;

  constructor(language: Language) {
    this.language = language;
  }

  observe(space: AddressSpace, stack: FrameList): void {
    const kept = stack instanceof Walk ? stack.thread.code.runtimeOf?.(this.language) : undefined;
    if (kept && hasHeap(kept)) return void this.seen.delete(space);
    const { frames, depth } = stack;
    let seen = this.seen.get(space) ?? Sign.none;
    for (let index = 0; index < depth && !(seen & Sign.interpreter); index++) {
      const sign = this.signs.get(frames[index]) ?? signOf(frames[index]);
      this.signs.set(frames[index], sign);
      seen |= sign;
    }
    this.seen.set(space, seen);
  }

  get warnings(): string[] {
    const found = new Set<string>();
    for (const [space, seen] of this.seen) {
      if (seen & Sign.javaScript && space.jits.length === 0) {
        found.add("Node's JavaScript functions have no names. Run node with --perf-basic-prof.");
      } else if (seen & Sign.interpreter && !namesInterpretedFunctions(space)) {
        found.add(
          "Node's interpreted functions hide behind V8's InterpreterEntryTrampoline. To name them, run node with --interpreted-frames-native-stack too.",
        );
      }
    }
    return [...found];
  }
}
