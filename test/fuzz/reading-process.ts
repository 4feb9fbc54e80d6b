/** Reads the files that it is told of, and says what came of each. */
import { fstatSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, UserError } from '../../electron/engine/support/errors.ts';
import { READERS } from './readers.ts';

/** Faults of ours that were caught on the way, and worded like faults of the input. */
const DISGUISED =
  /Internal error|allocation failed|Invalid (typed )?array|Cannot read propert|call stack/;

function hasOpenFile() {
  return readdirSync('/proc/self/fd').some((fd) => attempt(() => fstatSync(Number(fd)).isFile()));
}

async function outcomeOf({ reader, path, options }) {
  try {
    return await READERS[reader](path, options);
  } catch (error) {
    if (!(error instanceof UserError)) return { fault: error.stack };
    const namesPlace = error.message.includes(path) || /offset -?0x|^The /.test(error.message);
    return namesPlace
      ? { found: 0, messages: [error.message] }
      : { fault: `No place: ${error.message}` };
  }
}

/** A stream closes its file a moment after it has failed. */
async function leavesFileOpen() {
  for (let tries = 0; hasOpenFile(); tries++) {
    if (tries === 100) return true;
    await sleep(10);
  }
  return false;
}

process.on('message', async (job) => {
  const { found, messages = [], fault } = await outcomeOf(job);
  const leak = (await leavesFileOpen()) ? 'A file was left open.' : undefined;
  process.send({
    found,
    messages: messages.slice(0, 5).map((message) => message.slice(0, 500)),
    fault: fault ?? messages.find((message) => DISGUISED.test(message)) ?? leak,
  });
});
