import { defineStore } from 'pinia';
import { computed, ref, shallowRef, watch } from 'vue';
import type {
  BinaryHandle,
  Hex,
  Request,
  TableSource,
  UnwinderName,
} from '../../electron/api/contract.ts';
import { call } from '../engine/client.ts';
import { useQuery } from '../engine/use-query.ts';
import { useWorkbench } from './workbench.ts';

export type Side = 'tables' | 'pointers';
type SampleQuery = Request<'listSamples'>;

/** The one selection that every pane follows: a box, a sample, a frame, an address. */
export const useSelection = defineStore('selection', () => {
  const workbench = useWorkbench();
  const unwinder = ref<UnwinderName>('auto');
  const tables = ref<SampleQuery['tables']>('auto');
  const pointers = ref<SampleQuery['pointers']>('fp');
  const filter = ref<SampleQuery['filter']>('all');
  const node = ref<number | null>(null);
  const zoom = ref<number | null>(null);
  const sample = ref<number | null>(null);
  const side = ref<Side>('tables');
  const depth = ref(0);
  const binary = shallowRef<BinaryHandle | null>(null);
  const address = ref<Hex | null>(null);
  /** One table of the binary; if undefined, the unwinder's choice among them. */
  const source = ref<TableSource>();
  /** Bytes of the file that were picked for the hex view, in place of the code at the address. */
  const bytes = shallowRef<{ offset: number; size: number } | null>(null);

  const walks = computed(() => ({
    unwinder: unwinder.value,
    tables: tables.value,
    pointers: pointers.value,
  }));
  const sampleQuery = computed(
    () => workbench.capture && { ...walks.value, node: node.value, filter: filter.value },
  );
  const { data: summary } = useQuery(
    'profileSummary',
    () => workbench.capture && { unwinder: unwinder.value },
    () => workbench.revision,
  );
  const { data: inspection, error: inspectionError } = useQuery('inspectSample', () =>
    sample.value === null ? null : { ...walks.value, index: sample.value },
  );
  const { data: overview, error: overviewError } = useQuery(
    'describeBinary',
    () => binary.value && { binary: binary.value.id },
  );
  const table = computed(() => binary.value && { binary: binary.value.id, source: source.value });
  const place = computed(
    () => table.value && address.value && { ...table.value, address: address.value },
  );
  const { data: row, error: rowError } = useQuery('describeRow', () => place.value);
  const walk = computed(() => inspection.value?.[side.value] ?? null);
  const frame = computed(() => walk.value?.frames.at(depth.value) ?? null);
  /** The side that the flame graph is drawn from. */
  const graphSide = computed<Side>(() => (unwinder.value.endsWith('fp') ? 'pointers' : 'tables'));

  function pickAddress(handle: BinaryHandle | null, at: Hex | null): void {
    if (handle?.id !== binary.value?.id) source.value = undefined;
    [binary.value, address.value] = [handle, at];
  }

  function followFrame(): void {
    if (frame.value === null) return;
    source.value = undefined;
    pickAddress(
      inspection.value?.binaries[frame.value.moduleId] ?? null,
      frame.value.lookupAddress,
    );
  }

  function pickFrame(chosenSide: Side, chosenDepth: number): void {
    [side.value, depth.value] = [chosenSide, chosenDepth];
    followFrame();
  }

  function pickSample(index: number, frameDepth: number): void {
    [sample.value, side.value, depth.value] = [index, graphSide.value, frameDepth];
  }

  /** A box stands for many samples. The first is shown, at the box's frame. */
  async function pickNode(chosen: number | null): Promise<void> {
    node.value = chosen;
    const query = sampleQuery.value;
    if (chosen === null || query === null) return;
    const page = await workbench.perform(() =>
      call('listSamples', { ...query, offset: 0, limit: 1 }),
    );
    const first = page?.rows.at(0);
    if (first && node.value === chosen) pickSample(first.index, first.frame);
  }

  watch(frame, followFrame);
  watch([binary, address], () => (bytes.value = null), { flush: 'sync' });
  // Node numbers belong to one unwinder's tree, and sample numbers to one capture.
  watch(
    unwinder,
    (name) => {
      node.value = zoom.value = null;
      if (name === 'fp' || name === 'kernel-fp') pointers.value = name;
      else tables.value = name;
    },
    { flush: 'sync' },
  );
  watch(
    () => workbench.capture?.id,
    () => {
      node.value = zoom.value = sample.value = null;
      if (!workbench.status.files.some(({ id }) => id === binary.value?.id))
        pickAddress(null, null);
    },
    { flush: 'sync' },
  );
  watch(
    () => workbench.status.files.at(-1)?.id,
    () => pickAddress(workbench.status.files.at(-1) ?? null, null),
  );

  return {
    unwinder,
    tables,
    pointers,
    filter,
    node,
    zoom,
    sample,
    side,
    depth,
    binary,
    address,
    source,
    bytes,
    sampleQuery,
    summary,
    inspection,
    inspectionError,
    walk,
    frame,
    graphSide,
    overview,
    overviewError,
    table,
    place,
    row,
    rowError,
    pickNode,
    pickSample,
    pickFrame,
    pickAddress,
  };
});
