<script setup lang="ts">
import { useTemplateRef, watchPostEffect } from 'vue';
import type { Track } from '../../../electron/api/contract.ts';
import { useSettings } from '../../stores/settings.ts';

const BARS = 14;
/** Broken stacks have a lane of their own under the bars, so colour is not all that marks them. */
const LANE = 3;

const props = defineProps<{ track: Track; tallest: number }>();
const settings = useSettings();
const canvas = useTemplateRef<HTMLCanvasElement>('canvas');

watchPostEffect(() => {
  const context = canvas.value?.getContext('2d');
  if (!context) return;
  const { all, chosen, broken } = props.track;
  const [dim, bright, red] = settings.isDark
    ? ['#4a535e', '#6db2ff', '#ff8f8f']
    : ['#c3cad3', '#2f7fd6', '#c22727'];
  // One pixel a bin, which CSS stretches. Setting the width clears it too.
  context.canvas.width = all.length;
  for (const [counts, colour] of [
    [all, dim],
    [chosen, bright],
  ] as const) {
    context.fillStyle = colour;
    counts.forEach((count, bin) => {
      const height = Math.ceil((BARS * count) / props.tallest);
      context.fillRect(bin, BARS - height, 1, height);
    });
  }
  context.fillStyle = red;
  broken.forEach((count, bin) => count > 0 && context.fillRect(bin, BARS + 1, 1, LANE));
});
</script>

<template>
  <canvas ref="canvas" :height="BARS + 1 + LANE" />
</template>

<style scoped>
canvas {
  width: 100%;
  height: 18px;
  cursor: col-resize;
  image-rendering: pixelated;
}
</style>
