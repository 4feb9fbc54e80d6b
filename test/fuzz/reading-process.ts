/** Reads the files that it is told of, and says what came of each. */
import { fstatSync, readdirSync } from 'node:fs';
import { attempt, UserError } from '../../electron/engine/support/errors.ts';
import { READERS } from './readers.ts';

/** Faults of ours that were caught on the way, and worded like faults of the input. */
const DISGUISED =
  /Internal error|allocation failed|Invalid (typed )?array|Cannot read propert|call stack/;

/** A thread that is ending still has pipes. */
function openFiles() {
  return readdirSync('/proc/self/fd').filter((fd) => attempt(() => fstatSync(Number(fd)).isFile()))
    .length;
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

process.on('message', async (job) => {
  const before = openFiles();
  const { found, messages = [], fault } = await outcomeOf(job);
  const leak = openFiles() <= before ? undefined : 'A file was left open.';
  process.send({
    found,
    messages: messages.slice(0, 5).map((message) => message.slice(0, 500)),
    fault: fault ?? messages.find((message) => DISGUISED.test(message)) ?? leak,
  });
});
