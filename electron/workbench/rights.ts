/** The offer to record as root, and the prompts that follow it. They outlive a reload of the page. */
import type { RecordingPlan } from '../contract/recording-request.ts';
import type { RightsStatus } from '../contract/status.ts';
import { threadName } from '../engine/linux/proc.ts';
import { whyRootIsNeeded } from '../engine/record/needed-rights.ts';
import type { Ask, RightsPrompt } from '../engine/record/sampling/elevation.ts';
import { elevators, lackOfElevator } from '../engine/record/sampling/elevators.ts';
import { UserError } from '../engine/support/errors.ts';
import { typedCommand } from '../engine/support/installation.ts';

/** Nothing was recorded, and the page now has the offer to show. */
export class Offered extends UserError {}

type Retry = (plan: RecordingPlan) => Promise<void>;

export class Rights {
  private offer: { reason: string; accept(): Promise<void> } | undefined;
  private readonly prompts = new Map<RightsPrompt, (password: string | null) => void>();
  private readonly closing = new AbortController();
  readonly stop = this.closing.signal;

  readonly ask: Ask = (prompt, withdrawn) =>
    new Promise((resolve) => {
      if (this.stop.aborted) return resolve(null);
      this.prompts.set(prompt, resolve);
      withdrawn.addEventListener('abort', () => this.prompts.delete(prompt));
    });

  get status(): RightsStatus {
    return { offer: this.offer?.reason ?? null, prompt: [...this.prompts.keys()].at(0) ?? null };
  }

  /** The plan, run as root only if it has to be. If the user has yet to agree to that, `retry` waits for it. */
  async settle(plan: RecordingPlan, retry: Retry): Promise<RecordingPlan> {
    this.offer = undefined;
    const { target, isSnapshot } = plan;
    if (target === 'demo' || !('pid' in target)) return plan;
    const { pid } = target;
    const why = await whyRootIsNeeded(pid, isSnapshot ? { backend: 'ptrace' } : plan);
    if (why === undefined) return { ...plan, asRoot: undefined };
    const about = `Process ${pid} (${threadName(pid)}) ${why}.`;
    if (elevators().length === 0) {
      throw new UserError(
        `${about} Recording it takes an administrator's rights, and ${lackOfElevator()} to grant them.`,
        `As root, run \`${typedCommand()} ${isSnapshot ? 'stacks' : 'record'} --pid ${pid} -o FILE\`, and give yourself the file with chown.`,
      );
    }
    if (plan.asRoot) return plan;
    this.offer = { reason: about, accept: () => retry({ ...plan, asRoot: true }) };
    throw new Offered(about, "Recording it takes an administrator's rights.");
  }

  async answerOffer(isAccepted: boolean): Promise<void> {
    const { offer } = this;
    this.offer = undefined;
    if (!isAccepted) return;
    if (offer === undefined) throw new UserError('That offer has lapsed.', 'Attach again.');
    await offer.accept();
  }

  /** Null cancels it. */
  answerPrompt(password: string | null): void {
    const first = [...this.prompts].at(0);
    if (first === undefined) return;
    this.prompts.delete(first[0]);
    first[1](password);
  }

  close(): void {
    this.closing.abort();
    for (const answer of this.prompts.values()) answer(null);
  }
}
