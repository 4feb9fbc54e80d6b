/** Names the frames that lie in the JVM's code cache. */
import { hex } from '../../bytes/addresses.ts';
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import type { SourceFrame } from '../../symbols/names/source-frame.ts';
import type { Loom, Place, Reason, Weaver } from '../../unwind/language.ts';
import type { Walk } from '../../unwind/walk.ts';
import type { CodePlace } from './code-place.ts';
import { RECORD_ALL } from './inlining-advice.ts';
import { frameOf, type JavaMethod } from './java-method.ts';
import { interpretedCaller, interpretedLeaf, ownAddress } from './jvm-frames.ts';
import { KeptJvm, REPLACED } from './kept-jvm.ts';
import type { Code, Read } from './code-cache.ts';

/** Methods are inlined across classes and jars, and their names are qualified, so all share one. */
const SCRIPT = '[java]';
const UNNAMED: Place = { script: SCRIPT, frames: [{ function: null, file: null, line: null }] };

interface Named {
  place: Place;
  reason: Reason;
}

function known<T>(read: T | RuntimeFault): T {
  if (read instanceof RuntimeFault) throw read;
  return read;
}

function reasonOf(reads: Read<unknown>[], sentence: string): Reason {
  return (log) => {
    for (const read of new Set(reads)) read.repeat(log);
    return sentence;
  };
}

function describeRecord({ scopes, isExact }: CodePlace, hasAllRecords: boolean): string {
  if (scopes.length === 0)
    return 'It has no record of a bytecode here, so there is no line, and any inlined method is missing.';
  if (isExact || hasAllRecords)
    return 'Its record of this address gives the line, and the methods inlined there.';
  return `The line and any inlined methods are approximate: they are those of the next address that has a record, as the JVM records only calls and safepoints. ${RECORD_ALL} has it record every address.`;
}

export class JvmWeaver implements Weaver {
  private readonly kept: KeptRuntime;
  private readonly compiled = new WeakMap<Read<unknown>, Named>();
  private readonly places = new Map<string, Place>();
  private readonly interpreted = new WeakMap<JavaMethod, Map<number, Place>>();

  constructor(kept: KeptRuntime) {
    this.kept = kept;
  }

  weave(walk: Walk, loom: Loom): void {
    const jvm = KeptJvm.of(this.kept, walk.machine.arch);
    for (let frame = 0; jvm && frame < walk.depth; frame++) {
      // A name from a perf map or a jitdump stays.
      if (!jvm.holds(walk.addresses[frame]) || walk.frames[frame].symbol) continue;
      const named = orFault(() => this.name(jvm, walk, frame, loom.time));
      if (named instanceof RuntimeFault) {
        loom.noteGap(named.code, named.message);
        loom.addInstead(frame, UNNAMED, () => named.message);
      } else loom.addInstead(frame, named.place, named.reason);
    }
  }

  private place(frames: SourceFrame[], isMachinery?: true): Place {
    const key = JSON.stringify([frames, isMachinery]);
    const place = this.places.get(key) ?? { script: SCRIPT, frames, isMachinery };
    this.places.set(key, place);
    return place;
  }

  private stub(code: Code, name: string): Named {
    return {
      place: this.place([{ function: `[${name}]`, file: null, line: null }], true),
      reason: reasonOf([code], "The JVM's code cache has code of its own here, and no method."),
    };
  }

  private name(jvm: KeptJvm, walk: Walk, frame: number, time: number): Named {
    const address = walk.addresses[frame];
    const code = known(jvm.codeAt(address, time));
    const { kind, name } = code.value;
    const { isReturn } = walk.frames[frame];
    const own = isReturn ? ownAddress(walk, code, address, walk.stackPointers[frame]) : address;
    if (jvm.isDoubted(code, own, isReturn, time)) throw REPLACED;
    if (address === jvm.callStubReturn) return this.stub(code, 'call stub');
    if (kind === 'buffer') throw REPLACED;
    if (kind === 'stub') return this.stub(code, name);
    if (kind === 'interpreter') return this.nameInterpreted(jvm, walk, frame, code, time);
    if (!isReturn && address >= (code.value.parts?.stubsStart ?? Infinity))
      return this.stub(code, "a method's stub");
    const place = jvm.placeIn(code, own, isReturn);
    const read = place instanceof RuntimeFault ? code : place;
    const named = this.compiled.get(read) ?? this.nameCompiled(jvm, code, place);
    this.compiled.set(read, named);
    return named;
  }

  private nameCompiled(jvm: KeptJvm, code: Code, place: Read<CodePlace> | RuntimeFault): Named {
    const isNative = code.value.kind === 'native';
    const found = `The JVM's code cache has ${isNative ? 'the wrapper of this native method' : 'this method, compiled,'} at ${hex(code.value.start)}.`;
    const part = place instanceof RuntimeFault ? undefined : place.value.edge.part;
    const isAtEdge = part === 'prologue' || part === 'epilogue';
    if (place instanceof RuntimeFault || isAtEdge || place.value.scopes.length === 0) {
      const method = known(jvm.methodNamedBy(code, code.value.method));
      const more =
        place instanceof RuntimeFault
          ? 'Its record of this address was not kept, so any inlined methods are missing.'
          : isAtEdge
            ? `This is its ${part}.`
            : describeRecord(place.value, false);
      return {
        place: this.place([frameOf(method.value, part === 'prologue' ? 0 : null)]),
        reason: reasonOf([code, method], isNative ? found : `${found} ${more}`),
      };
    }
    const { scopes } = place.value;
    const methods = scopes.map(({ method }) => known(jvm.methodNamedBy(place, method)));
    return {
      place: this.place(methods.map(({ value }, at) => frameOf(value, scopes[at].bytecode))),
      reason: reasonOf(
        [code, place, ...methods],
        `${found} ${describeRecord(place.value, jvm.recordsAll)}`,
      ),
    };
  }

  private nameInterpreted(
    jvm: KeptJvm,
    walk: Walk,
    frame: number,
    code: Code,
    time: number,
  ): Named {
    const phase = jvm.interpreter?.phaseAt(walk.addresses[frame]).phase;
    const isFramed = phase === 'framed';
    if (phase === 'leaving' || (frame > 0 && !isFramed)) return this.stub(code, 'Interpreter');
    const found =
      frame > 0
        ? interpretedCaller(walk, jvm, walk.framePointers[frame], time)
        : interpretedLeaf(walk, jvm, isFramed, time);
    if (found instanceof RuntimeFault && !isFramed) return this.stub(code, 'Interpreter');
    const { method, bytecode, slot } = known(found);
    const places = this.interpreted.get(method.value) ?? new Map<number, Place>();
    const place = places.get(bytecode) ?? this.place([frameOf(method.value, bytecode)]);
    this.interpreted.set(method.value, places.set(bytecode, place));
    const reason: Reason = (log) => {
      const where = slot === null ? 'in rbx' : `in its frame, at ${hex(slot)}`;
      const sentence = `The JVM's interpreter is at bytecode ${bytecode} of this method, whose address is ${where}.`;
      return reasonOf([code, method], sentence)(log);
    };
    return { place, reason };
  }
}
