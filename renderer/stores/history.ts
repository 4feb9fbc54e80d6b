import { defineStore } from 'pinia';
import { computed, ref, shallowRef, watch } from 'vue';
import { useSelection } from './selection.ts';
import { useView } from './view.ts';
import { useWorkbench } from './workbench.ts';

const MOST_STEPS = 200;
/** In the order in which they are restored, as a change of one resets some that follow it. */
const OF_VIEW = [
  'unwinder',
  'sampleType',
  'inline',
  'groupBy',
  'transforms',
  'labels',
  'range',
] as const;
const OF_SELECTION = [
  'tables',
  'pointers',
  'filter',
  'zoom',
  'node',
  'boxName',
  'subject',
  'sample',
  'side',
  'depth',
  'binary',
  'source',
  'address',
] as const;

function partsOf<Store extends object>(store: Store, keys: readonly (keyof Store)[]): object {
  return Object.fromEntries(keys.map((key) => [key, store[key]]));
}

/** Back and forward through views and selections. */
export const useHistory = defineStore('history', () => {
  const [workbench, view, selection] = [useWorkbench(), useView(), useSelection()];
  const present = computed(() => [partsOf(view, OF_VIEW), partsOf(selection, OF_SELECTION)]);
  const steps = shallowRef([present.value]);
  const position = ref(0);

  // One click sets off a chain of changes, as answers arrive. Together they are one step.
  let hasUserActed = false;
  for (const type of ['pointerdown', 'keydown', 'change']) {
    const note = (event: Event): void => {
      if (!(event instanceof KeyboardEvent && event.repeat)) hasUserActed = true;
    };
    window.addEventListener(type, note, { capture: true });
  }

  watch(present, (state) => {
    if (JSON.stringify(state) === JSON.stringify(steps.value[position.value])) return;
    if (hasUserActed) {
      steps.value = [...steps.value.slice(0, position.value + 1), state].slice(-MOST_STEPS);
      position.value = steps.value.length - 1;
    } else steps.value = steps.value.with(position.value, state);
    hasUserActed = false;
  });
  // Node numbers and binaries belong to one reading of one capture.
  watch(
    () => workbench.capture?.id,
    () => ([steps.value, position.value] = [[present.value], 0]),
    { flush: 'post' },
  );

  function go(distance: 1 | -1): void {
    const step = steps.value[position.value + distance];
    if (step === undefined) return;
    position.value += distance;
    hasUserActed = false;
    Object.assign(view, step[0]);
    Object.assign(selection, step[1]);
  }

  return {
    canGoBack: computed(() => position.value > 0),
    canGoForward: computed(() => position.value < steps.value.length - 1),
    go,
  };
});
