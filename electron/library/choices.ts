/** What options may be. The command line's grammar loads this, so it must lead to no real work. */
export {
  hex,
  parseAddress,
  shortAddressReader,
  type ElfAddress,
} from '../engine/bytes/addresses.ts';
export { DEFAULT_MAX_STEPS, HIGHEST_MAX_STEPS } from '../engine/diagnose/verify/settings.ts';
export { LARGEST_STACK_COPY } from '../engine/process/samples/sample.ts';
export { EXPORT_FORMATS, type ExportFormat } from '../engine/profile/export/formats.ts';
export type { LabelFilter } from '../engine/profile/model/stack-profile.ts';
export {
  COUNTED_EVENTS,
  EVENT_ALIASES,
  EVENT_NAMES,
  type EventName,
} from '../engine/record/sampling/counted-events.ts';
export * from '../engine/record/sampling/settings.ts';
export { LISTED_SOURCES } from '../engine/tables/rows/sources.ts';
export {
  POINTER_WALKS,
  UNWINDERS,
  type PointerWalkName,
  type UnwinderName,
} from '../engine/unwind/unwinders.ts';
export { DEFAULT_MAX_SIZE, DEFAULT_TIMEOUT } from './remote/defaults.ts';
export { FRAME_CHOICES, type FrameChoice } from '../engine/profile/views/frame-choice.ts';
