/** Runs Node under caps, so that a hang or a runaway allocation ends in a failure that can be told. */
import { readFileSync } from 'node:fs';

const HEAP_MIB = 256;
/** All that is writable, touched or not. Node 24 sets 512 MiB aside for compiled code. */
const DATA_MIB = 1536;
export const CPU_SECONDS = 10;

/** The arguments that make `sh` run this Node within the caps on memory, and any further `ulimit`. */
export function capped(node, args, ulimit = ':') {
  const limits = `ulimit -c 0; ulimit -d ${DATA_MIB << 10}; ${ulimit}`;
  return ['-c', `${limits}; exec "$@"`, 'sh', node, `--max-old-space-size=${HEAP_MIB}`, ...args];
}

/** Unlike the clock's, these do not pass while other tests hold the processor. */
export function cpuSecondsOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}
