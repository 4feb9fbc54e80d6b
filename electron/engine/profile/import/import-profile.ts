/** Tells a profile's format from its content, and reads it. */
import { MemorySource } from '../../bytes/byte-source.ts';
import { describeKind, LINK_FIRST, STATIC_LIBRARY } from '../../bytes/file-kind.ts';
import { UserError } from '../../support/errors.ts';
import { LIMITS, requireWithin } from '../../support/limits.ts';
import type { Work } from '../../support/work.ts';
import { CONTENTION_HEADING, importContention } from './contention.ts';
import { withoutHead } from './cpuprofile-head.ts';
import { importCpuProfile } from './cpuprofile.ts';
import { importFolded, isFolded } from './folded.ts';
import { cpuProfileWords, importGperftoolsCpu, javaProfile } from './gperftools-cpu.ts';
import { HEAP_HEADING, importGperftoolsHeap } from './gperftools-heap.ts';
import { importJemalloc, JEMALLOC_HEADING } from './jemalloc.ts';
import { parseJsonProfile } from './json-profile.ts';
import type { ParsedProfile, RunName } from './parsed-profile.ts';
import { importPerfScript, isPerfScript } from './perf-script.ts';
import { isPprof } from './pprof-fields.ts';
import { importPprof } from './pprof.ts';
import { importSpeedscope } from './speedscope.ts';
import { bufferAt, type Content } from './streamed-lines.ts';
import { asUtf8, TextLines } from './text-lines.ts';
import {
  GO_COUNT_HEADING,
  importGoCounts,
  importThreadz,
  THREADZ_HEADING,
} from './thread-lists.ts';
import { refuseUnreadBinary, refuseUnreadText, WHAT_IS_READ } from './unread-formats.ts';

/** Enough to tell a format by, after the longest header. */
const START_BYTES = 1 << 20;

const TEXT_FORMATS: [RegExp, (lines: TextLines) => Work<ParsedProfile>][] = [
  [HEAP_HEADING, importGperftoolsHeap],
  [JEMALLOC_HEADING, importJemalloc],
  [CONTENTION_HEADING, importContention],
  [THREADZ_HEADING, importThreadz],
  [GO_COUNT_HEADING, importGoCounts],
];

function foreign(name: string, kind: string): UserError {
  if (kind === STATIC_LIBRARY) {
    return new UserError(`${name} is not a capture or a profile: it is ${kind}.`, LINK_FIRST);
  }
  const isPacked = /compressed|archive/.test(kind);
  return new UserError(
    `${name} is not a capture or a profile: it is ${kind}.`,
    isPacked ? 'Unpack it first.' : WHAT_IS_READ,
  );
}

const isJson = (text: Buffer): boolean => /^\s*\{\s*["}]/.test(text.toString('latin1', 0, 4096));

function importJson(text: Buffer, name: string): Work<ParsedProfile> {
  const json = parseJsonProfile(text, name);
  if ('nodes' in json) return importCpuProfile(json, name);
  if ('head' in json) return importCpuProfile(withoutHead(json, name), name);
  const isSpeedscope = typeof json.$schema === 'string' && json.$schema.includes('speedscope');
  if (isSpeedscope || ('shared' in json && 'profiles' in json)) return importSpeedscope(json, name);
  throw new UserError(`${name} is JSON, but not a .cpuprofile or a speedscope file.`, WHAT_IS_READ);
}

function importText(text: Buffer, name: string, run?: RunName): Work<ParsedProfile> | undefined {
  refuseUnreadText(text, name);
  if (isJson(text)) return importJson(text, name);
  const lines = new TextLines(text, name);
  const first = lines.line ?? '';
  if (/^---\s+heapz\s/.test(first)) throw javaProfile(name);
  const format = TEXT_FORMATS.find(([heading]) => heading.test(first));
  if (format) return format[1](lines);
  if (isPerfScript(new MemorySource(name, text.subarray(0, START_BYTES))))
    return importPerfScript(new MemorySource(name, text));
  return isFolded(lines.again()) ? importFolded(lines, run) : undefined;
}

/** `run` chooses one where the file holds two. */
export function importProfile(bytes: Buffer, name: string, run?: RunName): Work<ParsedProfile> {
  const words = cpuProfileWords(bytes);
  if (words) return importGperftoolsCpu(bytes, words, name);
  refuseUnreadBinary(bytes, name);
  const text = asUtf8(bytes);
  const kind = (): string => describeKind(new MemorySource(name, bytes));
  // A pprof profile's first fields hold small numbers, which are control characters.
  const head = text.subarray(0, 256);
  if (head.some((byte) => byte < 9) && isPprof(bytes)) return importPprof(bytes, name);
  if (head.includes(0) || kind() === STATIC_LIBRARY) throw foreign(name, kind());
  const work = importText(text, name, run);
  if (work) return work;
  const first = new TextLines(text, name).line;
  throw foreign(name, first ? `${kind()} that starts with "${first.slice(0, 40)}"` : 'empty');
}

/** perf script text is read piece by piece, and any other profile whole. */
export function importContent(content: Content, run?: RunName): Work<ParsedProfile> {
  const { name, size } = content;
  const start = bufferAt(content, 0, START_BYTES);
  if (size <= START_BYTES) return importProfile(start, name, run);
  if (!start.includes(0) && !isJson(asUtf8(start))) {
    refuseUnreadText(start, name);
    if (isPerfScript(new MemorySource(name, start))) return importPerfScript(content);
  }
  // Of a file that is too large, the start is enough to say what it is not.
  if (size > LIMITS.profileBytes.most && !isJson(start)) importProfile(start, name);
  requireWithin(LIMITS.profileBytes, size, name);
  return importProfile(bufferAt(content, 0, size), name, run);
}
