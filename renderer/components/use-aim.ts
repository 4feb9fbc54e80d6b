import { inject, onScopeDispose, ref } from 'vue';
import { IS_AIMED_AT } from '../engine/use-query.ts';

/** A pointer that has rested for so long is watching, and no longer about to click. */
const AIMING_MS = 1000;

type Listeners = Record<
  `pointer${'move' | 'down' | 'up' | 'leave'}`,
  (event: PointerEvent) => void
>;

/** For a list: its pane holds still while the pointer moves over it, or is pressed. */
export function useAim(): Listeners {
  const isAimedAt = inject(IS_AIMED_AT, ref(false));
  let timer: ReturnType<typeof setTimeout> | undefined;

  function release(): void {
    clearTimeout(timer);
    isAimedAt.value = false;
  }

  function aim({ buttons }: PointerEvent): void {
    clearTimeout(timer);
    isAimedAt.value = true;
    if (buttons === 0) timer = setTimeout(release, AIMING_MS);
  }

  onScopeDispose(release);
  return { pointermove: aim, pointerdown: aim, pointerup: aim, pointerleave: release };
}
