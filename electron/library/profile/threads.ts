import { listThreads, type ThreadList } from '../../engine/diagnose/thread-list.ts';
import type { FrameChoice } from '../../engine/profile/views/frame-choice.ts';
import { UserError } from '../../engine/support/errors.ts';
import type { UnwinderName } from '../../engine/unwind/unwinders.ts';
import type { OpenProfile } from './open-profile.ts';

export {
  groupThreads,
  type ThreadGroup,
  type ThreadGroups,
} from '../../engine/diagnose/thread-groups.ts';

export async function threads(
  opened: OpenProfile,
  unwinder: UnwinderName,
  frames?: FrameChoice,
): Promise<ThreadList> {
  const profile = await opened.unwind(unwinder);
  if (!profile.capture.isSnapshot) {
    throw new UserError(
      `${opened.name} is a recording over time, and not a snapshot or a core.`,
      'Read it with `unspool report`, or take a snapshot with `unspool stacks --pid PID`.',
    );
  }
  const list = listThreads(profile, frames);
  if (list.threads.some(({ state }) => state === 'unknown'))
    opened.remarks.add(
      `${opened.name} does not say which system calls its threads were in, so deadlocks could not be judged.`,
    );
  return list;
}
