import { RuntimeFault } from '../process/runtime/faults.ts';
import type { EventOf } from '../process/samples/events.ts';
import { UserError } from '../support/errors.ts';
import type { Language, RuntimeBinary } from '../unwind/language.ts';

export type FoundLayout = Pick<EventOf<'runtime'>, 'language' | 'layout' | 'problem'>;

/** Undefined until the runtime has started. Damage is reported, never thrown. */
export function findLayout(language: Language, binary: RuntimeBinary): FoundLayout | undefined {
  try {
    const layout = language.readLayout(binary);
    if (layout === undefined) return undefined;
    if (Object.values(layout.values).every(Number.isSafeInteger))
      return { language: language.id, layout };
    return {
      language: language.id,
      problem: 'The runtime describes itself with impossible offsets.',
    };
  } catch (error) {
    if (!(error instanceof RuntimeFault || error instanceof UserError)) throw error;
    return { language: language.id, problem: error.message };
  }
}
