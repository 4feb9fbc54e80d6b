/** One small profile in each of the text formats. */

export const MAP = `MAPPED_LIBRARIES:
00400000-00401000 r--p 00000000 08:01 77 /opt/my app/sérver
00401000-00409000 r-xp 00001000 08:01 77 /opt/my app/sérver
`;

export const TEXTS = {
  folded: 'main;größe(int, char const*) 7\nmain;日本語 5\nmain 2\n',
  heap: `heap profile: 3: 300 [ 3: 300] @ heapprofile
 1: 100 [ 1: 100] @ 0x401011 0x402001
 2: 200 [ 2: 200] @ 0x401021 0x402001
${MAP}`,
  jemalloc: `heap_v2/1
  t*: 3: 300 [0: 0]
  t0: 3: 300 [0: 0]
@ 0x401011 0x402001
  t*: 1: 100 [0: 0]
  t0: 1: 100 [0: 0]
@ 0x401021 0x402001
  t*: 2: 200 [0: 0]
  t0: 2: 200 [0: 0]
${MAP}`,
  contention: `--- contentionz 1 ---
cycles/second = 2000000000
sampling period = 10
20 1 @ 0x401011 0x402001
40 1 @ 0x401021 0x402001
${MAP}`,
};

/** A frame of a call graph, padded as perf pads it. */
export const scriptFrame = (address, text) => `\t${address.padStart(16)} ${text}\n`;

export const PERF_SCRIPT = [
  '# ========\n# cmdline : /usr/bin/perf record sh -c one\ntwo\n# ========\n#\n',
  'Web Content 2    70/71    [001]    10.000001:       1000 cpu-clock:u: \n',
  scriptFrame('ffffffff81000010', 'read_zero+0x3f ([kernel.kallsyms])'),
  '  [kernel.kallsyms][ffffffff81000010]\n',
  scriptFrame('12a2', 'größe+0x12'),
  '  a b.h:9 (inlined)\n',
  scriptFrame('12a2', 'std::function<void (int)>::operator()+0x12 (/opt/my (app)/x (deleted))'),
  '  a.cc:10\n',
  scriptFrame('1100', '_start+0x20 (/opt/my (app)/x (deleted))'),
  '  ??:0\n\n',
  'dd    70/72    [000]    10.200000: PERF_RECORD_LOST lost 5\n',
  'dd    70/72    [000]    10.500001: sched:sched_switch: prev_comm=dd ==> next_pid=0\n',
  scriptFrame('2000', '_ZN6shapes4fillEi (/lib/libshapes.so)'),
  scriptFrame('2fff', '[unknown] (/lib/libshapes.so)'),
  scriptFrame('6ce258d4c544155', '[unknown] ([unknown])'),
  scriptFrame('1100', '_start (/opt/x)'),
  '\n',
].join('');

export const DIFFERENTIAL = 'main;parse 30 50\nmain;draw 20 10\nmain;draw;pass 2 7 0\n';

const event = (type, frame, at) => ({ type, frame, at });

export const SPEEDSCOPE = {
  $schema: 'https://www.speedscope.app/file-format-schema.json',
  shared: {
    frames: [{ name: 'main', file: 'a.py', line: 3 }, { name: 'parse' }, { name: 'draw' }],
  },
  activeProfileIndex: 1,
  profiles: [
    { type: 'sampled', name: 'heap', unit: 'bytes', samples: [[0, 1], []], weights: [64, 8] },
    { type: 'sampled', name: 'one', unit: 'seconds', samples: [[0, 2]], weights: [0.07] },
    {
      type: 'evented',
      name: 'two',
      unit: 'milliseconds',
      events: [
        ...[event('O', 0, 5), event('O', 1, 6), event('C', 1, 8.5), event('C', 0, 9)],
        ...[event('O', 2, 20), event('C', 2, 21)],
      ],
    },
  ],
};

const call = (id, functionName, hitCount, ...children) => {
  return { id, functionName, url: 'a.js', lineNumber: id, hitCount, children };
};

export const HEAD_PROFILE = {
  head: call(1, '(root)', 0, call(2, 'outer', 1, call(3, 'inner', 2))),
  startTime: 7,
  endTime: 7,
  samples: [3, 3, 2],
  timestamps: [7_000_100, 7_000_300, 7_000_700],
};
