/** Reads a JVM's structures again from what was kept of them, as they were at a sample. */
import type { Architecture } from '../../arch/rules/architecture.ts';
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import { Layout } from '../../process/runtime/layout.ts';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import { isMethod } from './code-blob.ts';
import { CodeCache, readWith, type Code, type Read } from './code-cache.ts';
import { readCodePlace, type CodePlace } from './code-place.ts';
import { Interpreter, readInterpreter } from './interpreter.ts';
import { readMethod, type JavaMethod } from './java-method.ts';
import { Key } from './object-keys.ts';

type Version = TargetMemory & { seen?: number; time?: number; root?: number };

const NEW_CODE_NS = 1e9;

const NOT_KEPT = new RuntimeFault(
  'unnamed',
  'The JVM had exited, or freed the code, before the recorder could read what a frame was running.',
);
const NOT_IN_CORE = new RuntimeFault(
  'unreadable',
  "The core lacks, or has damaged, the JVM's record of what a frame was running.",
);
export const REPLACED = new RuntimeFault(
  'torn',
  'The JVM freed some code or classes just then, so what the recorder found may not be what a frame had run.',
);

const jvms = new WeakMap<KeptRuntime, KeptJvm | undefined>();

export class KeptJvm {
  readonly layout: Layout;
  readonly callStubReturn: number;
  /** It records the origin of every instruction, and not only of calls and safepoints. */
  readonly recordsAll: boolean;
  private readonly kept: KeptRuntime;
  private readonly arch: Architecture;
  private readonly cache: CodeCache;
  private readonly methods = new Map<Version, Map<number, Read<JavaMethod> | RuntimeFault>>();
  private read: [Version, Read<Interpreter> | RuntimeFault] | undefined;

  private constructor(kept: KeptRuntime, layout: Layout, arch: Architecture) {
    [this.kept, this.layout, this.arch] = [kept, layout, arch];
    this.cache = new CodeCache(kept, layout);
    this.recordsAll = layout.has('DebugNonSafepoints') && layout.get('DebugNonSafepoints') > 0;
    this.callStubReturn = layout.get('callStubReturn');
  }

  /** Undefined where its layout is not known. */
  static of(kept: KeptRuntime, arch: Architecture): KeptJvm | undefined {
    if (!jvms.has(kept)) {
      const layout = kept.layoutOrFault;
      const jvm = layout instanceof Layout && orFault(() => new KeptJvm(kept, layout, arch));
      jvms.set(kept, jvm instanceof KeptJvm ? jvm : undefined);
    }
    return jvms.get(kept);
  }

  private versionsOf(key: string): readonly Version[] {
    return this.kept.core ? [this.kept.core] : this.kept.later.versionsOf(key);
  }

  holds(address: number): boolean {
    return this.cache.holds(address);
  }

  codeAt(address: number, time: number): Code | RuntimeFault {
    return this.cache.at(address, time) ?? (this.kept.core ? NOT_IN_CORE : NOT_KEPT);
  }

  placeIn({ value, places }: Code, at: number, isReturn: boolean): Read<CodePlace> | RuntimeFault {
    const known = places.get(isReturn ? -at : at);
    if (known) return known;
    const version = this.versionsOf(Key.place(value, at, isReturn)).at(0);
    if (version === undefined) return NOT_KEPT;
    const place = readWith(this.layout, version, (structures) =>
      readCodePlace(structures, this.arch, value, [at, isReturn], version.root),
    );
    places.set(isReturn ? -at : at, place);
    return place;
  }

  /** If so, what was first read at the later time may have taken the place of what ran at the earlier. */
  private mayHaveUnloaded(from: number, to: number): boolean {
    if (from >= to) return false;
    const counts = this.kept.later.versionsOf(Key.unloaded);
    const last = this.kept.later.indexAt(Key.unloaded, to);
    return last > 0 && counts[last].time > from;
  }

  /**
   * Whether a sample from before the code was first read may have run what lay there earlier. Most
   * such code was long idle: it counts if it had been sampled at that very address, or was itself new.
   */
  isDoubted(code: Code, at: number, isReturn: boolean, time: number): boolean {
    if (time >= code.time) return false;
    if (isMethod(code.value) && this.mayHaveUnloaded(time, code.time)) return true;
    return [...code.formers].some(
      (former) =>
        this.versionsOf(Key.place(former.value, at, isReturn)).length > 0 ||
        (!isReturn && time - former.time < NEW_CODE_NS),
    );
  }

  private method(address: number, version: Version | undefined): Read<JavaMethod> | RuntimeFault {
    if (version === undefined) return NOT_KEPT;
    const known = this.methods.get(version) ?? new Map<number, Read<JavaMethod> | RuntimeFault>();
    const method =
      known.get(address) ?? readWith(this.layout, version, (each) => readMethod(each, address));
    this.methods.set(version, known.set(address, method));
    return method;
  }

  /** A method that compiled code names, which lives for as long as that code does. */
  methodNamedBy({ time }: Read<unknown>, address: number): Read<JavaMethod> | RuntimeFault {
    const versions = this.versionsOf(Key.method(address));
    return this.method(
      address,
      versions.findLast((each) => (each.time ?? 0) <= time),
    );
  }

  /** By the first look after a time, unless the look before it found another method there. */
  methodAt(address: number, time: number): Read<JavaMethod> | RuntimeFault {
    const versions = this.versionsOf(Key.method(address));
    const index = versions.findLastIndex(({ seen = 0 }) => seen <= time);
    const after = this.method(address, versions[Math.max(index, 0)]);
    if (after instanceof RuntimeFault || time >= after.time) return after;
    if (this.mayHaveUnloaded(time, after.time)) return REPLACED;
    if (index <= 0) return after;
    const before = this.method(address, versions[index - 1]);
    const isSame = !(before instanceof RuntimeFault) && before.value.name === after.value.name;
    return isSame ? after : REPLACED;
  }

  get interpreter(): Interpreter | undefined {
    const version = this.versionsOf(Key.interpreter).at(-1);
    if (version === undefined) return undefined;
    if (this.read?.[0] !== version) {
      const read = readWith(
        this.layout,
        version,
        (structures) => new Interpreter(this.arch, readInterpreter(structures)),
      );
      this.read = [version, read];
    }
    return this.read[1] instanceof RuntimeFault ? undefined : this.read[1].value;
  }
}
