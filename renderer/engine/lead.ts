/** One action changes many panes. What the user is looking at is asked for and drawn first. */
import { nextTick } from 'vue';

/** A slow answer must not hold up the others, and a hidden page draws no frame. */
const LONGEST_LEAD_MS = 100;

const leads = new Set<Promise<void>>();

export function lead<T>(answer: Promise<T>): Promise<T> {
  const drawn = new Promise<void>((resolve) => {
    const afterFrame = (): number => requestAnimationFrame(() => setTimeout(resolve));
    answer.then(afterFrame, afterFrame);
    setTimeout(resolve, LONGEST_LEAD_MS);
  });
  leads.add(drawn);
  void drawn.then(() => leads.delete(drawn));
  return answer;
}

export async function followLead(): Promise<void> {
  // The leader may learn of the same change later in this turn.
  await nextTick();
  await Promise.all(leads);
}
