/** Other profilers' files, which are refused by name. A way to convert one is given only if it has been tried. */
import { UserError } from '../../support/errors.ts';

export const WHAT_IS_READ =
  'Unspool reads its own captures, perf.data, perf script text, cores, pprof, folded stacks, speedscope, gperftools, jemalloc and .cpuprofile.';

/** A sign in the start of the file, with a character for each byte. */
type Unread = [sign: RegExp, kind: string, remedy?: string];

const SEARCHED_BYTES = 64 << 10;
const OPEN_PERF_DATA = 'Open the perf.data that it was made from.';
const OPEN_SOURCE = 'Open the profile or the folded stacks that it was drawn from.';
const BY_SPEEDSCOPE = 'Load it in speedscope, choose Export, and open the file that it saves.';
const folding = (script: string): string =>
  `Fold it with FlameGraph's \`${script} FILE > out.folded\`, and open that.`;

const LENGTH = '[\\x80-\\xff]{0,4}[^\\x80-\\xff]';
/** It begins with a resource's attribute such as service.name, with a scope, or with a dictionary's empty entries. */
const OTLP = new RegExp(
  `^\n${LENGTH}((\n${LENGTH}){3}[a-z]+\\.[\\w.]+\x12|(\n\0)?\x12${LENGTH}[\n\x12])|^\x12${LENGTH}\n\x80*\0\x12\x80*\0`,
);

const BINARY: Unread[] = [
  [/^FLR\0/, 'a Java Flight Recorder (JFR) recording'],
  [/^SIMPLEPERF/, 'a simpleperf report in protobuf, as Android Studio saves it'],
  [/^(SLOW[^][\0]|\*version\r?\n\d)/, 'an Android method trace'],
  [/^Nettrace/, 'a .NET trace (nettrace)'],
  [/^JAVA PROFILE 1\.0/, 'a Java heap dump (HPROF)'],
  [/^gmon[^]\0\0\0/, "gprof's gmon.out"],
  [/^(DTiJ|JiTD)[^]\0/, 'a jitdump file, which names generated code and holds no samples'],
  [/^\x17\x08Dtracing/, 'a trace-cmd recording'],
  [/^memray\0/, 'a Memray capture'],
  [/^PK\x03\x04[^]{26}[^\0]{0,200}?\.trace\//, 'a zipped Instruments trace'],
  [OTLP, 'OpenTelemetry (OTLP) data in protobuf'],
];

/** Each is a key. The quotes around one within a string are escaped, and so do not match. */
const JSON_KEYS: Unread[] = [
  [/"(resourceProfiles|resource_profiles)"\s*:/, 'an OpenTelemetry (OTLP) profile'],
  [/"(traceEvents|ph)"\s*:|"source"\s*:\s*"DevTools"/, 'a Chrome trace', BY_SPEEDSCOPE],
  [
    /"(preprocessedProfileVersion|stackwalk|stackTable|markerSchema|profileJSON)"\s*:|"allocations"\s*:\s*\{\s*"sites"|"ticks"\s*:\s*\[/,
    'a Firefox Profiler or samply profile',
  ],
  [/"selfSize"\s*:/, 'a V8 sampling heap profile (.heapprofile)', BY_SPEEDSCOPE],
  [/"node_fields"\s*:/, 'a V8 heap snapshot'],
  [/"type"\s*:\s*"SHARED_LIB"/, 'a V8 log, as `node --prof-process --preprocess` writes it'],
  [/"recording"\s*:\s*\{\s*"displayName"/, 'a Safari timeline', BY_SPEEDSCOPE],
  [/"missed_samples"\s*:/, 'a stackprof profile', BY_SPEEDSCOPE],
  [/"dhatFileVersion"\s*:/, 'a DHAT profile'],
  [/"cost_centres"\s*:/, 'a GHC profile', BY_SPEEDSCOPE],
  [/"flamebearer"\s*:/, 'a Pyroscope flame graph'],
  [/"linux-perf-json-version"\s*:/, 'the JSON of `perf data convert`', OPEN_PERF_DATA],
];

const MARKUP: Unread[] = [
  [
    /async-profiler/,
    "async-profiler's HTML flame graph",
    'Have async-profiler write folded stacks, with `-o collapsed`.',
  ],
  [
    /^\s*(<[?!][^>]*>\s*)*<svg[^]*(flame ?graph|<g[^<>]*>\s*<title>)/i,
    'a flame graph in SVG',
    OPEN_SOURCE,
  ],
  [/^\s*(<[?!][^>]*>\s*)*<svg/, 'a picture in SVG'],
  [/<trace-query-result>/, "an export of Instruments' xctrace"],
  [/^\s*<(!doctype )?html/i, 'a web page'],
];

const TEXT: Unread[] = [
  [
    /^# (Total Lost Samples: |Samples: .* of events? '|Overhead {2}|Children {2})/m,
    'the output of `perf report`',
    OPEN_PERF_DATA,
  ],
  [/^ Performance counter stats for /m, 'the output of `perf stat`, which has no stacks'],
  [/^(\d+ +)?([\d:.]+ )?execve\("/, 'the output of strace'],
  [/^# tracer: /m, 'an ftrace log'],
  [
    /^# callgrind format|^events: \w[^]*^(fl|fn|ob)=/m,
    'a callgrind or cachegrind profile, which has calls but no stacks',
    `speedscope can estimate them. ${BY_SPEEDSCOPE}`,
  ],
  [/^desc: .*\r?\ncmd: .*\r?\ntime_unit: /, 'a massif profile'],
  [
    /^v [0-9a-f]+( [0-9a-f]+)?\r?\n[xXI] /,
    'a heaptrack recording',
    'Fold it with `heaptrack_print -F out.folded FILE`, and open that.',
  ],
  [
    /^(Weight|Running Time|Bytes Used)\t.*Symbol Name/,
    'a call tree copied from Instruments',
    BY_SPEEDSCOPE,
  ],
  [
    /^Analysis of sampling .* every /,
    "the output of macOS's `sample`",
    folding('stackcollapse-sample.awk'),
  ],
  [
    /^CPU +ID +FUNCTION:NAME|^ +[\w.]+`\S+\r?\n +\d+\r?$/m,
    "DTrace's stacks",
    folding('stackcollapse.pl'),
  ],
  [/^@\w*\[.*\r?\n[ \t]+\S+\+\d+\r?$/m, "bpftrace's stacks", folding('stackcollapse-bpftrace.pl')],
  [
    /^v8-version,\d/,
    'a V8 log, as `node --prof` writes it',
    'Profile with `node --cpu-prof` instead.',
  ],
  [/^Full thread dump /m, 'a Java thread dump'],
  [/^Flat profile:\r?$/m, 'the output of gprof'],
  [/^.*Time and Allocation Profiling Report/, 'a GHC profile'],
  [/^Function Stack,CPU Time/m, 'a VTune report'],
  [/^Level,Function Name,/, 'a Visual Studio call tree'],
  [/^@ \S+ \[\d+ samples\]/, "pmcstat's call graph", BY_SPEEDSCOPE],
];

function refuse(signs: Unread[], bytes: Buffer, name: string): void {
  const start = bytes.toString('latin1', 0, SEARCHED_BYTES);
  const [, kind, remedy] = signs.find(([sign]) => sign.test(start)) ?? [];
  if (kind === undefined) return;
  throw new UserError(`Unspool does not read ${name}: it is ${kind}.`, remedy ?? WHAT_IS_READ);
}

export function refuseUnreadBinary(bytes: Buffer, name: string): void {
  refuse(BINARY, bytes, name);
}

export function refuseUnreadText(text: Buffer, name: string): void {
  const start = text.toString('latin1', 0, 4096);
  const isJson = /^\s*(\[\s*)?\{\s*"/.test(start);
  const isMarkup = /^\s*<([?!]|html|svg)/i.test(start);
  refuse(isJson ? JSON_KEYS : isMarkup ? MARKUP : TEXT, text, name);
}
