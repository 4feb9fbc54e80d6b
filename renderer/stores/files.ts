import { defineStore } from 'pinia';
import { ref, watch } from 'vue';
import type { BinaryHandle, Request } from '../../electron/contract/contract.ts';
import { call, desktop } from '../engine/client.ts';
import { openAllDropped } from '../engine/dropped-files.ts';
import { useQuery } from '../engine/use-query.ts';
import { visible } from '../engine/visible-text.ts';
import { useDialogs } from './dialogs.ts';
import { useLayout } from './layout.ts';
import { usePlace } from './place.ts';
import { useSettings } from './settings.ts';
import { useView } from './view.ts';
import { useWorkbench } from './workbench.ts';

type Target = Request<'saveCapture'>;

/** Opening, saving and discarding, with the questions that each asks. */
export const useFiles = defineStore('files', () => {
  const [workbench, view, dialogs] = [useWorkbench(), useView(), useDialogs()];
  const [layout, place, settings] = [useLayout(), usePlace(), useSettings()];
  const { perform } = workbench;
  const openPaths = (): (string | undefined)[] => [
    workbench.capture?.path,
    workbench.status.baseline?.path,
  ];
  const { data: listing, retry: listAgain } = useQuery(
    'listFiles',
    () => ({}),
    () => [openPaths(), workbench.status.files.length, workbench.capture?.isRecording],
  );

  /** An unsaved recording that has just been closed to make way for something else. */
  const setAside = ref<string | null>(null);
  watch(
    () => workbench.status,
    (now, before) => {
      const stillOpen = [now.capture, now.baseline];
      for (const old of [before.capture, before.baseline]) {
        if (old?.isUnsaved && !stillOpen.some((each) => each?.inputId === old.inputId))
          setAside.value = old.path;
      }
      if (stillOpen.some((each) => each?.path === setAside.value)) setAside.value = null;
    },
  );

  function inspect(binary: BinaryHandle | null | undefined): void {
    if (!binary) return;
    place.pick({ binary, address: null });
    layout.show('inspect');
  }

  async function open(given?: string): Promise<void> {
    const path = given ?? (await dialogs.askPath('open'));
    if (path) inspect(await perform(() => call('openFile', { path })));
  }

  async function openDropped(dropped: File[], folders: string[]): Promise<void> {
    const { binary, failures = [] } = (await perform(() => openAllDropped(dropped))) ?? {};
    failures.push(
      ...folders.map(
        (name) =>
          `${visible(name)} is a folder. Drop the files that it holds, or if it is a perf.data, use Open.`,
      ),
    );
    if (failures.length > 0) workbench.failure = failures.join(' ');
    inspect(binary);
  }

  async function fetchProfile(): Promise<void> {
    const url = await dialogs.askPath('fetch');
    if (url) await open(url);
  }

  async function openBaseline(given?: string): Promise<void> {
    const path = given ?? (await dialogs.askPath('baseline'));
    if (path) await perform(() => call('openBaseline', { path }));
  }

  async function write(
    verb: string,
    suggestion: string,
    save: (target: Target) => Promise<'saved' | 'exists'>,
  ): Promise<void> {
    const path = await dialogs.askPath('save', suggestion);
    if (!path) return;
    const done = await perform(async () => {
      // The desktop's own dialog has already asked about replacing.
      const outcome = await save({ path, replace: desktop !== undefined });
      const mayReplace =
        outcome === 'exists' && (await dialogs.confirm(`${path} exists. Replace it?`, 'Replace'));
      return mayReplace ? save({ path, replace: true }) : outcome;
    });
    if (done === 'saved') workbench.success = `${verb} ${workbench.status.lastWritten}`;
  }

  async function exportAs(format: Request<'exportProfile'>['format'], name: string): Promise<void> {
    const { request } = view;
    if (request)
      await write('Exported to', name, (to) =>
        call('exportProfile', { ...request, ...to, format }),
      );
  }

  async function discard(path: string): Promise<void> {
    const question = 'This recording has not been saved. Delete it for good?';
    if (!(await dialogs.confirm(question, 'Delete'))) return;
    await perform(() => call('discardRecording', { path }));
    if (setAside.value === path) setAside.value = null;
    listAgain();
  }

  return {
    listing,
    setAside,
    open,
    openDropped,
    fetchProfile,
    openBaseline,
    exportAs,
    discard,
    save: () => write('Saved as', 'capture.unspool', (target) => call('saveCapture', target)),
    close: () => perform(() => call('closeCapture', {})),
    swapBaseline: () => perform(() => call('swapBaseline', {})),
    closeBaseline: () => perform(() => call('closeBaseline', {})),
    closeBinary: ({ id }: BinaryHandle) => perform(() => call('closeBinary', { binary: id })),
    recordDemo: () => workbench.recordDemo(settings.sampling),
  };
});
