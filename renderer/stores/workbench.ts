import { defineStore } from 'pinia';
import { computed, ref, shallowRef } from 'vue';
import type { Request, Status } from '../../electron/contract/contract.ts';
import { call } from '../engine/client.ts';
import { namesRevision } from '../engine/names-revision.ts';
import { messageOf } from '../text/format.ts';

const POLL_MS = 250;

/** What the engine has open, and the commands that change it. */
export const useWorkbench = defineStore('workbench', () => {
  const status = shallowRef<Status>({
    capture: null,
    baseline: null,
    settingsWarning: null,
    files: [],
    tasks: [],
    rights: { offer: null, prompt: null },
    viewKey: '',
    namesRevision: 0,
    again: null,
    isAgainAlike: false,
    lastWritten: null,
  });
  const capture = computed(() => status.value.capture);
  /** Why the last command failed. */
  const failure = ref<string | null>(null);
  /** What the last command did, where nothing else shows it. */
  const success = ref<string | null>(null);
  const isStarting = ref(false);
  const disconnection = ref<string | null>(null);
  /** The engine has said what it has open. */
  const isKnown = ref(false);
  let lastAsked = 0;
  let lastAnswered = 0;

  async function refresh(waitMs?: number): Promise<void> {
    const asked = ++lastAsked;
    try {
      const next = await call('status', { waitMs });
      const isNews = asked > lastAnswered && JSON.stringify(next) !== JSON.stringify(status.value);
      lastAnswered = Math.max(asked, lastAnswered);
      if (isNews) [status.value, namesRevision.value] = [next, next.namesRevision];
      [disconnection.value, isKnown.value] = [null, true];
    } catch (error) {
      disconnection.value = messageOf(error);
    }
  }

  async function poll(waitMs?: number): Promise<void> {
    await refresh(waitMs);
    if (disconnection.value !== null) setTimeout(() => void poll(), 10 * POLL_MS);
    // The engine then does the waiting, so that the end of long work is heard of at once.
    else if (status.value.tasks.length > 0 && !isBusy.value) void poll(POLL_MS);
    else setTimeout(() => void poll(), POLL_MS);
  }
  void poll();

  /** Runs a command; a failure is shown, and gives undefined. */
  async function perform<T>(command: () => Promise<T>): Promise<T | undefined> {
    failure.value = success.value = null;
    try {
      return await command();
    } catch (error) {
      failure.value = messageOf(error);
      return undefined;
    } finally {
      await refresh();
      // The offer says the same, and what can be done.
      if (status.value.rights.offer !== null) failure.value = null;
    }
  }

  const isBusy = computed(() => isStarting.value || capture.value?.isRecording === true);

  async function start(recording: () => Promise<unknown>): Promise<void> {
    if (isBusy.value) return;
    isStarting.value = true;
    await perform(recording);
    isStarting.value = false;
  }

  /** It may be for a snapshot, which is allowed during a recording. */
  async function answerOffer(isAccepted: boolean): Promise<void> {
    isStarting.value = isAccepted;
    await perform(() => call('answerOffer', { isAccepted }));
    isStarting.value = false;
  }

  /** The recording that waits for it reports the outcome, which `perform` would wipe. */
  async function answerPrompt(password: string | null): Promise<void> {
    await call('answerPrompt', { password }).catch((error) => (failure.value = messageOf(error)));
    await refresh();
  }

  return {
    answerOffer,
    answerPrompt,
    success,
    /** A recording is starting, or under way. */
    isBusy,
    status,
    capture,
    failure,
    disconnection,
    isKnown,
    /** Changes whenever an answer about the capture may have. */
    revision: computed(() => `${capture.value?.id}:${capture.value?.revision}`),
    /** The same, for what changed since the baseline. */
    pairRevision: computed(() =>
      [capture.value, status.value.baseline].map((each) => `${each?.id}:${each?.revision}`),
    ),
    perform,
    record: (request: Request<'startRecording'>) => start(() => call('startRecording', request)),
    recordDemo: (request: Request<'startDemo'>) => start(() => call('startDemo', request)),
    snapshot: (request: Request<'takeSnapshot'>) => perform(() => call('takeSnapshot', request)),
    recordAgain: () => start(() => call('recordAgain', {})),
    recordWithFrames: () => perform(() => call('recordWithFrames', {})),
    stop: () => perform(() => call('stopRecording', {})),
    cancel: (id: number) => perform(() => call('cancelTask', { id })),
  };
});
