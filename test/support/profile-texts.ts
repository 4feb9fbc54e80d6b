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
