import { ref, type Ref } from 'vue';

/** Hands over each file that is dropped anywhere on the window. The result is true during a drag. */
export function useFileDrop(open: (file: File) => Promise<unknown>): Ref<boolean> {
  const isDropping = ref(false);

  /** Tabs are dragged too, and those events are dockview's. */
  function listen(
    type: 'dragover' | 'dragleave' | 'drop',
    handle: (event: DragEvent) => void,
  ): void {
    const onEvent = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      event.stopPropagation();
      handle(event);
    };
    window.addEventListener(type, onEvent, { capture: true });
  }

  async function openAll(files: File[]): Promise<void> {
    for (const file of files) await open(file);
  }

  listen('dragover', () => (isDropping.value = true));
  listen('dragleave', (event) => (isDropping.value = event.relatedTarget !== null));
  listen('drop', (event) => {
    isDropping.value = false;
    void openAll(Array.from(event.dataTransfer?.files ?? []));
  });
  return isDropping;
}
