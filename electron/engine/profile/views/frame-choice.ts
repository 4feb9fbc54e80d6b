import type { Location } from '../../process/modules/location.ts';

/** `native` hides the frames of Python, Java and JavaScript, and `language` those of their runtimes. */
export const FRAME_CHOICES = ['all', 'native', 'language'] as const;
export type FrameChoice = (typeof FRAME_CHOICES)[number];

/** It stands for a stack of which a choice leaves nothing. */
export const ALL_HIDDEN_NAME = '[hidden frames]';
/** An import knows a language's frames only by this. */
const LANGUAGE_MARK = /_\[(?:py|j|js)\]$/;

/** What is shown for a location, if anything. */
export function shownFor(location: Location, choice: FrameChoice = 'all'): Location | undefined {
  if (choice === 'language') return location.isMachinery ? undefined : location;
  if (choice === 'all') return location;
  const isLanguage =
    location.module.kind === 'script' || LANGUAGE_MARK.test(location.named?.name ?? '');
  return location.standsFor ?? (isLanguage ? undefined : location);
}

export function markedName({ module }: Location, name: string): string {
  return name.endsWith(module.mark) ? name : name + module.mark;
}
