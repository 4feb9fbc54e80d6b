import { defineStore } from 'pinia';
import { computed } from 'vue';
import type {
  FrameChoice,
  TimeRange,
  Transform,
  UnwinderName,
} from '../../electron/contract/contract.ts';
import { useQuery } from '../engine/use-query.ts';
import * as changes from '../view/changes.ts';
import { filtersOf, type GraphName, type Label } from '../view/view-value.ts';
import { useHistory } from './history.ts';
import { useSettings } from './settings.ts';
import { useWorkbench } from './workbench.ts';

/** Which samples of the profile are shown, and in what shape. Every pane of costs follows it. */
export const useView = defineStore('view', () => {
  const [workbench, settings, history] = [useWorkbench(), useSettings(), useHistory()];
  const { act } = history;
  const inputId = computed(() => workbench.capture?.inputId ?? -1);
  const ofRun = computed(() => filtersOf(history.present, inputId.value));
  const ofBaseline = computed(() => filtersOf(history.present, workbench.status.baseline?.inputId));
  const labels = computed(() => [...ofRun.value.labels, ...history.present.labels]);
  const range = computed(() => ofRun.value.range);
  const transforms = computed(() => history.present.transforms);

  /** Whether every open capture can be unwound by `kernel-fp`. */
  const hasKernelChains = computed(() =>
    [workbench.capture, workbench.status.baseline].every(
      (run) => !run || run.importedAs !== null || run.hasKernelChains,
    ),
  );
  const unwinder = computed<UnwinderName>({
    get() {
      const chosen = history.present.unwinder;
      const isOffered = chosen !== 'kernel-fp' || hasKernelChains.value;
      return isOffered ? chosen : 'auto';
    },
    set: (name) => act(changes.setUnwinder(name)),
  });
  /** Another run may call the chosen type otherwise, or lack it. */
  const shownType = computed(() => {
    const { sampleTypes = [], defaultSampleType } = workbench.capture ?? {};
    const chosen = history.present.sampleType;
    const alike = sampleTypes.filter(({ unit }) => unit === chosen?.unit);
    const same = alike.find(({ name }) => name === chosen?.name);
    if (same ?? alike.length === 1) return same ?? alike[0];
    return sampleTypes.find(({ name }) => name === defaultSampleType);
  });
  const inline = computed({
    get: () => history.present.inline,
    set(isOn) {
      act(() => ({ inline: isOn }));
      settings.inline = isOn;
    },
  });
  const frames = computed<FrameChoice>({
    get: () => history.present.frames ?? 'all',
    set: (choice) => act(() => ({ frames: choice, zoom: {} })),
  });
  const groupBy = computed({
    get: () => history.present.groupBy,
    set: (key) => act(changes.setGroupBy(key)),
  });

  /** The request for the profile before anything filters or reshapes it. */
  const whole = computed(
    () =>
      workbench.capture && {
        // The engine ignores this. By it, an answer about another reading is known to be out of date.
        reading: workbench.capture.id,
        unwinder: unwinder.value,
        sampleType: shownType.value?.name,
        inline: inline.value,
        frames: frames.value,
      },
  );
  const request = computed(
    () =>
      whole.value && {
        ...whole.value,
        labels: labels.value,
        groupBy: groupBy.value === null ? [] : [groupBy.value],
        range: range.value,
        transforms: transforms.value,
      },
  );
  const { data: summary, current } = useQuery(
    'profileSummary',
    () => request.value,
    () => workbench.revision,
  );

  const hasLabel = (key: string, value: string): boolean =>
    labels.value.some((pair) => pair[0] === key && pair[1] === value);
  const setLabels = (all: Label[]): void => act(changes.setLabels(inputId.value, all));

  function toggleLabel(key: string, value: string): void {
    const others = labels.value.filter((pair) => pair[0] !== key || pair[1] !== value);
    setLabels(hasLabel(key, value) ? others : [...others, [key, value]]);
  }

  return {
    unwinder,
    hasKernelChains,
    shownType,
    inline,
    frames,
    labels,
    groupBy,
    range,
    ofBaseline,
    transforms,
    /** The same, by the names that their functions have now. */
    namedTransforms: computed(() => current.value?.transforms ?? transforms.value),
    zoom: computed(() => history.present.zoom),
    whole,
    request,
    summary,
    isImported: computed(() => Boolean(workbench.capture?.importedAs)),
    isNarrowed: computed(
      () => labels.value.length + transforms.value.length > 0 || range.value !== undefined,
    ),
    /** Changes when the tree has another shape. */
    treeName: computed(() =>
      JSON.stringify([
        workbench.capture?.id,
        unwinder.value,
        inline.value,
        frames.value,
        groupBy.value,
        transforms.value,
      ]),
    ),
    hasLabel,
    toggleLabel,
    setLabels,
    setRange: (seconds: TimeRange | undefined) => act(changes.setRange(inputId.value, seconds)),
    setSampleType(name: string): void {
      const sampleType = workbench.capture?.sampleTypes.find((type) => type.name === name);
      act(() => ({ sampleType }));
    },
    addTransform: (transform: Transform) => act(changes.addTransform(transform)),
    removeTransform: (index: number) => act(changes.removeTransform(index)),
    setZoom: (graph: GraphName, box: number | null) => act(changes.setZoom(graph, box)),
    zoomOut: () => act(() => ({ zoom: {} })),
    clearBaselineFilters: () =>
      act(({ runs }) => ({
        runs: { ...runs, [workbench.status.baseline?.inputId ?? -1]: undefined },
      })),
    clear: () => act(changes.showWhole),
  };
});
