import * as z from 'zod/mini';
import { UserError } from '../../engine/support/errors.ts';
import { UNWINDERS } from '../choices.ts';
import { OpenProfile } from '../profile/open-profile.ts';
import { threads } from '../profile/threads.ts';
import { withSnapshot } from '../recording/snapshot.ts';
import { between, checked, finderFor, lookup, text } from './arguments.ts';
import type * as Promised from './promised.d.ts';

const stacksOptions = z.strictObject({
  ...lookup,
  unwinder: z._default(z.enum(UNWINDERS), 'auto'),
  pid: z.optional(between(1, 2 ** 31 - 1)),
  output: z.optional(text),
  input: z.optional(text),
});

export const stacks: typeof Promised.stacks = async (options) => {
  const { pid, output, input, unwinder, ...places } = checked('options', stacksOptions, options);
  async function read(path: string): Promise<Promised.Snapshot> {
    const opened = await OpenProfile.open(path, {}, finderFor(places));
    try {
      return { ...(await threads(opened, unwinder)), warnings: opened.warnings() };
    } finally {
      opened.close();
    }
  }
  if (pid !== undefined && input === undefined) return withSnapshot(pid, output, read);
  if (input !== undefined && pid === undefined && output === undefined) return read(input);
  throw new UserError(
    'There is no one thing to read.',
    'Give either a pid, and perhaps an output, or an input.',
  );
};
