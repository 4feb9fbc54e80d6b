/** Reads a JVM's structures again from what was kept of them, as they were at a sample. */
import type { Architecture } from '../../arch/rules/architecture.ts';
import { orFault, RuntimeFault } from '../../process/runtime/faults.ts';
import type { KeptRuntime } from '../../process/runtime/kept-runtime.ts';
import { Layout } from '../../process/runtime/layout.ts';
import { Structures, type FieldRead } from '../../process/runtime/structures.ts';
import type { TargetMemory } from '../../process/runtime/target-memory.ts';
import { findBlob, heapAt, heapsOf, segmentAt, type Blob, type CodeHeap } from './code-blob.ts';
import { readCodePlace, type CodePlace } from './code-place.ts';
import { readHeader, type Header } from './compiled-method.ts';
import { Interpreter, readInterpreter } from './interpreter.ts';
import { readMethod, type JavaMethod } from './java-method.ts';
import { Key } from './object-keys.ts';

type Version = TargetMemory & { since?: number; time?: number };

/** What a reader made of one version of an object. */
export interface Read<T> {
  value: T;
  /** When the recorder read it. */
  time: number;
  repeat(log: FieldRead[]): void;
}

export interface Code {
  blob: Read<Blob>;
  header: Read<Header>;
  /** Other code lay here at the recorder's last look before the sample, so either may have run. */
  isDoubted: boolean;
}

const NOT_KEPT = new RuntimeFault(
  'unnamed',
  'The JVM had exited, or freed the code, before the recorder could read what a frame was running.',
);
export const REPLACED = new RuntimeFault(
  'torn',
  'The JVM reused the memory of some code or of a class just then, so a frame could be either of two methods.',
);

const jvms = new WeakMap<KeptRuntime, KeptJvm | undefined>();

export class KeptJvm {
  readonly layout: Layout;
  private readonly kept: KeptRuntime;
  private readonly arch: Architecture;
  private readonly heaps: CodeHeap[];
  private readonly reads = new Map<Version, Map<string, Read<unknown> | RuntimeFault>>();

  private constructor(kept: KeptRuntime, layout: Layout, arch: Architecture) {
    [this.kept, this.layout, this.arch] = [kept, layout, arch];
    this.heaps = heapsOf(layout);
  }

  /** Undefined where its layout is not known. */
  static of(kept: KeptRuntime, arch: Architecture): KeptJvm | undefined {
    if (!jvms.has(kept)) {
      const layout = kept.layoutOrFault;
      const jvm =
        layout instanceof Layout ? orFault(() => new KeptJvm(kept, layout, arch)) : layout;
      jvms.set(kept, jvm instanceof KeptJvm ? jvm : undefined);
    }
    return jvms.get(kept);
  }

  private versionsOf(key: string): readonly Version[] {
    return this.kept.core ? [this.kept.core] : this.kept.later.versionsOf(key);
  }

  private read<T>(
    key: string,
    version: Version | undefined,
    reader: (structures: Structures) => T,
  ): Read<T> | RuntimeFault {
    if (version === undefined) return NOT_KEPT;
    const known = this.reads.get(version) ?? new Map<string, Read<unknown> | RuntimeFault>();
    if (!known.has(key)) {
      const repeat = (log?: FieldRead[]): T => reader(new Structures(this.layout, version, log));
      const read = orFault(() => ({ value: repeat(), time: version.time ?? 0, repeat }));
      this.reads.set(version, known.set(key, read));
    }
    return known.get(key) as Read<T> | RuntimeFault;
  }

  /** The first look after a time, and the look before it if that found other bytes. */
  private around<T>(
    key: string,
    time: number,
    reader: (structures: Structures) => T,
  ): [after: Read<T> | RuntimeFault, before?: Read<T> | RuntimeFault] {
    const versions = this.versionsOf(key);
    const index = Math.max(
      0,
      versions.findLastIndex(({ since = 0 }) => since < time),
    );
    const after = this.read(key, versions.at(index), reader);
    const isBetween = index > 0 && time < (versions[index].time ?? 0);
    return isBetween ? [after, this.read(key, versions[index - 1], reader)] : [after];
  }

  holds(address: number): boolean {
    return heapAt(this.heaps, address) !== undefined;
  }

  codeAt(address: number, time: number): Code | RuntimeFault {
    const heap = heapAt(this.heaps, address);
    if (heap === undefined) return NOT_KEPT;
    const segment = segmentAt(heap, address);
    const [after, before] = this.around(Key.segment(segment), time, (structures) =>
      findBlob(structures, heap, segment),
    );
    if (after instanceof RuntimeFault) return after;
    if (after.value === null) return NOT_KEPT;
    const blob = after as Read<Blob>;
    const key = Key.header(blob.value);
    const header = this.read(key, this.versionsOf(key).at(0), (structures) =>
      readHeader(structures, blob.value),
    );
    if (header instanceof RuntimeFault) return header;
    const isSame = !(before instanceof RuntimeFault) && before?.value?.id === blob.value.id;
    return { blob, header, isDoubted: before !== undefined && !isSame };
  }

  placeIn({ blob, header }: Code, at: number, isReturn: boolean): Read<CodePlace> | RuntimeFault {
    const key = Key.place(blob.value, at, isReturn);
    return this.read(key, this.versionsOf(key).at(0), (structures) =>
      readCodePlace(structures, this.arch, [blob.value, header.value], at, isReturn),
    );
  }

  /** A method that compiled code names, which lives for as long as that code does. */
  methodNamedBy({ time }: Read<unknown>, address: number): Read<JavaMethod> | RuntimeFault {
    const key = Key.method(address);
    const version = this.versionsOf(key).findLast((each) => (each.time ?? 0) <= time);
    return this.read(key, version, (structures) => readMethod(structures, address));
  }

  methodAt(address: number, time: number): Read<JavaMethod> | RuntimeFault {
    const [after, before] = this.around(Key.method(address), time, (structures) =>
      readMethod(structures, address),
    );
    if (before === undefined || after instanceof RuntimeFault) return after;
    const isSame = !(before instanceof RuntimeFault) && before.value.name === after.value.name;
    return isSame ? after : REPLACED;
  }

  get interpreter(): Interpreter | undefined {
    const read = this.read(
      Key.interpreter,
      this.versionsOf(Key.interpreter).at(-1),
      (structures) => new Interpreter(this.arch, readInterpreter(structures)),
    );
    return read instanceof RuntimeFault ? undefined : read.value;
  }
}
