import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Capture } from '../../engine/process/capture.ts';
import { DEFAULT_FREQUENCY, type RecordSettings } from '../../engine/record/sampling/settings.ts';
import { Replay } from '../../engine/replay/replay.ts';
import { SampleWalk } from '../../engine/replay/sample-walk.ts';
import { UserError } from '../../engine/support/errors.ts';
import { isWrittenInPlace } from '../../engine/support/output-file.ts';
import { recordHere, type Recorder } from './record.ts';

/** The threads of a snapshot that were left asleep, and whose walk needs a register that this hid. */
function threadsToWake(path: string): number[] {
  const replay = new Replay(new Capture(path));
  try {
    const [walk, stream] = [new SampleWalk(replay, 'auto'), replay.capture.samples()];
    return Array.from({ length: replay.sampleCount }, (_, index) => {
      const sample = stream.at(index);
      walk.runOn(sample);
      return walk.stop === 'register-unknown' && walk.event.registers ? [sample.tid] : [];
    }).flat();
  } finally {
    replay.close();
  }
}

/** Writes a capture with the stack of each of a process's threads. */
export async function takeSnapshot(
  pid: number,
  output: string,
  keepBinaries: boolean,
  record: Recorder = recordHere,
): Promise<void> {
  if (isWrittenInPlace(output))
    throw new UserError(`A snapshot is read back, so ${output} cannot take it.`, 'Name a file.');
  const settings: RecordSettings = {
    target: { pid },
    output,
    backend: 'ptrace',
    frequency: DEFAULT_FREQUENCY,
    kernel: false,
    keepBinaries,
  };
  const hooks = { stop: new AbortController().signal };
  await record({ ...settings, snapshot: { wake: [] } }, hooks);
  const wake = threadsToWake(output);
  if (wake.length > 0) await record({ ...settings, snapshot: { wake } }, hooks);
}

/** Takes a snapshot for `read`. Without an `output`, its file lasts only until that is done. */
export async function withSnapshot<T>(
  pid: number,
  output: string | undefined,
  read: (path: string) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'unspool-'));
  try {
    const path = output ?? join(folder, 'snapshot.unspool');
    await takeSnapshot(pid, path, output !== undefined);
    return await read(path);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
