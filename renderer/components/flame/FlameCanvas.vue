<script setup lang="ts" generic="Box extends FlameBox">
import { computed, ref, shallowRef, useTemplateRef, watch, watchPostEffect } from 'vue';
import type { FlameBox } from '../../../electron/api/contract.ts';
import { isDark } from '../color-scheme.ts';
import { useSize } from '../use-size.ts';
import { BOX_HEIGHT, boxAt, fillByModule, paint, type Scene } from './paint.ts';

const props = defineProps<{
  boxes: Box[];
  /** What fills the width. */
  span: number;
  label: string;
  selected: number | null;
  /** Nodes to mark as one stack. */
  path?: number[];
  fill?: (box: Box, isDark: boolean) => string;
}>();
const emit = defineEmits<{
  pick: [box: Box | undefined];
  hover: [box: Box | undefined];
  resize: [width: number];
}>();
const zoom = defineModel<number | null>('zoom', { required: true });

const viewport = useTemplateRef<HTMLElement>('viewport');
const canvas = useTemplateRef<HTMLCanvasElement>('canvas');
const size = useSize(viewport);
const scrollTop = ref(0);
const pointer = shallowRef<MouseEvent | null>(null);

const rows = computed(() => props.boxes.reduce((most, box) => Math.max(most, box.depth + 1), 0));
const scene = computed<Scene>(() => ({
  boxes: props.boxes,
  span: props.span,
  width: size.width,
  scrollTop: scrollTop.value,
  isDark: isDark.value,
  fill: (props.fill ?? fillByModule) as Scene['fill'],
  selected: props.selected,
  path: new Set(props.path),
}));

function boxUnder(event: MouseEvent | null): Box | undefined {
  return event ? (boxAt(scene.value, event.offsetX, event.offsetY) as Box | undefined) : undefined;
}

watchPostEffect(() => canvas.value && paint(canvas.value, size.height, scene.value));
watch(
  () => boxUnder(pointer.value),
  (box) => emit('hover', box),
);
watch(
  () => size.width,
  (width) => emit('resize', width),
);

function neighbour(from: Box, key: string): Box | undefined {
  const { boxes } = props;
  if (key === 'ArrowUp') return boxes.find(({ node }) => node === from.parent);
  if (key === 'ArrowDown') {
    return boxes.filter(({ parent }) => parent === from.node).sort((a, b) => b.total - a.total)[0];
  }
  const row = boxes.filter(({ depth }) => depth === from.depth);
  return row[row.indexOf(from) + (key === 'ArrowLeft' ? -1 : 1)];
}

function onKey(event: KeyboardEvent): void {
  if (event.key === 'Enter') zoom.value = props.selected;
  else if (event.key === 'Escape' && zoom.value !== null) zoom.value = null;
  else if (event.key === 'Escape') emit('pick', undefined);
  else if (event.key.startsWith('Arrow')) {
    const from = props.boxes.find(({ node }) => node === props.selected);
    const next = from ? neighbour(from, event.key) : props.boxes.at(0);
    if (next) emit('pick', next);
    if (next) viewport.value?.scrollTo({ top: next.depth * BOX_HEIGHT - size.height / 2 });
  } else return;
  event.preventDefault();
}
</script>

<template>
  <div
    ref="viewport"
    class="scroll graph"
    tabindex="0"
    @scroll="scrollTop = viewport?.scrollTop ?? 0"
    @keydown="onKey"
  >
    <div :style="{ height: `${Math.max(size.height, rows * BOX_HEIGHT)}px` }">
      <canvas
        ref="canvas"
        role="img"
        :aria-label="label"
        :style="{ width: `${size.width}px`, height: `${size.height}px` }"
        @pointermove="pointer = $event"
        @pointerleave="pointer = null"
        @click="emit('pick', boxUnder($event))"
        @dblclick="zoom = boxUnder($event)?.node ?? null"
      />
    </div>
  </div>
</template>

<style scoped>
.graph {
  overflow-x: hidden;
  scrollbar-gutter: stable;
}

canvas {
  position: sticky;
  top: 0;
  display: block;
  font-family: var(--mono);
  cursor: pointer;
}
</style>
