<script setup lang="ts">
import { ref } from 'vue';
import type { PairedGraph, Request } from '../../../electron/api/contract.ts';
import FlameCanvas from '../../components/flame/FlameCanvas.vue';
import { useQuery } from '../../engine/use-query.ts';
import { useSelection } from '../../stores/selection.ts';
import { useWorkbench } from '../../stores/workbench.ts';

type Box = PairedGraph['boxes'][number];

const { side, title } = defineProps<{
  side: Request<'compareGraph'>['side'];
  title: string;
  marked: number | null;
}>();
const emit = defineEmits<{ hover: [box: Box | undefined]; pick: [box: Box | undefined] }>();
const zoom = defineModel<number | null>('zoom', { required: true });
const workbench = useWorkbench();
const selection = useSelection();
const width = ref(0);
const { data: graph, error } = useQuery(
  'compareGraph',
  () => ({
    against: selection.pointers,
    side,
    zoom: zoom.value,
    pixels: Math.max(100, width.value),
  }),
  () => workbench.revision,
);

/** Blue where frame pointers lose samples, and red where they gain them. */
function fillByDifference({ tables, pointers }: Box, isDark: boolean): string {
  const strength = Math.abs(pointers - tables) / Math.max(tables, pointers, 1);
  const lightness = isDark ? 22 + 16 * strength : 92 - 22 * strength;
  return `hsl(${pointers > tables ? 0 : 215} ${85 * Math.sqrt(strength)}% ${lightness}%)`;
}
</script>

<template>
  <div class="pane">
    <div class="columns heading">{{ title }}</div>
    <p v-if="error" class="hint bad">{{ error }}</p>
    <p v-else-if="graph?.width === 0" class="hint">This walk has no such stack.</p>
    <FlameCanvas
      v-else-if="graph"
      v-model:zoom="zoom"
      :boxes="graph.boxes"
      :span="graph.width"
      :label="title"
      :selected="marked"
      :fill="side === 'difference' ? fillByDifference : undefined"
      @hover="emit('hover', $event)"
      @pick="emit('pick', $event)"
      @resize="width = $event"
    />
  </div>
</template>

<style scoped>
.pane {
  flex: 1;
  min-width: 0;
}

.heading {
  display: block;
  padding-left: 8px;
}
</style>
