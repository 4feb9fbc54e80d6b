<script setup lang="ts" generic="Row">
/** Rows that live in the engine. A pick is passed on once its row has arrived. */
import { ref, watch } from 'vue';
import VirtualRows from './VirtualRows.vue';

const props = defineProps<{
  total: number;
  rowAt: (index: number) => Row | undefined;
  selected: number | null;
  label: string;
  visit?: number;
  staysPut?: boolean;
  identify?: (row: Row) => string | number;
}>();
const emit = defineEmits<{ show: [first: number]; pick: [row: Row, index: number] }>();
defineSlots<{ default(props: { row: Row; index: number }): unknown }>();

const awaited = ref<number | null>(null);

watch(
  () => (awaited.value === null ? undefined : props.rowAt(awaited.value)),
  (row) => {
    if (row === undefined || awaited.value === null) return;
    emit('pick', row, awaited.value);
    awaited.value = null;
  },
  // A menu that the same click opens must find it picked.
  { flush: 'sync' },
);

function loaded(index: number): Row[] {
  const row = props.rowAt(index);
  return row === undefined ? [] : [row];
}

function identityAt(index: number): string | number | undefined {
  const row = props.rowAt(index);
  return row === undefined ? undefined : props.identify?.(row);
}
</script>

<template>
  <VirtualRows
    v-slot="{ index }"
    :count="total"
    :selected="awaited ?? selected"
    :label="label"
    :visit="visit"
    :stays-put="staysPut"
    :identify="identityAt"
    @show="emit('show', $event)"
    @pick="awaited = $event"
  >
    <slot v-for="row in loaded(index)" :row="row" :index="index" />
  </VirtualRows>
</template>
