<script setup lang="ts">
import { computed, ref, shallowRef, useTemplateRef, watchPostEffect } from 'vue';
import type { FlameBox } from '../../../electron/api/contract.ts';
import { isDark } from '../../components/color-scheme.ts';
import { useSize } from '../../components/use-size.ts';
import { useQuery } from '../../engine/use-query.ts';
import { amount, percent } from '../../format.ts';
import { useSelection } from '../../stores/selection.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import { BOX_HEIGHT, boxAt, paint, type Scene } from './paint.ts';

const workbench = useWorkbench();
const selection = useSelection();
const viewport = useTemplateRef<HTMLElement>('viewport');
const canvas = useTemplateRef<HTMLCanvasElement>('canvas');
const size = useSize(viewport);
const search = ref('');
const scrollTop = ref(0);
const pointer = shallowRef<[x: number, y: number] | null>(null);

const { data: graph, error } = useQuery(
  'flameGraph',
  () =>
    selection.view && {
      ...selection.view,
      zoom: selection.zoom,
      pixels: Math.max(100, size.width),
      search: search.value,
    },
  () => workbench.revision,
);

const boxes = computed(() => graph.value?.boxes ?? []);
const rows = computed(() => boxes.value.reduce((most, box) => Math.max(most, box.depth + 1), 0));
const scene = computed<Scene>(() => {
  const { nodes: own = [], inlinedNodes = [] } = selection.inspection ?? {};
  const frames = own.map((node, depth) => [node, ...inlinedNodes[depth]]);
  const nodes = frames.flat();
  const inFrame = selection.side === selection.graphSide ? frames.at(selection.depth) : undefined;
  const frameNode = inFrame?.find((node) => node === selection.node) ?? inFrame?.[0];
  const isOnStack = selection.node === null || nodes.includes(selection.node);
  return {
    boxes: boxes.value,
    span: graph.value?.width ?? 1,
    width: size.width,
    scrollTop: scrollTop.value,
    isSearching: search.value !== '',
    isDark: isDark.value,
    selected: isOnStack ? (frameNode ?? selection.node) : selection.node,
    path: new Set(nodes),
  };
});
const hovered = computed(() => pointer.value && boxAt(scene.value, ...pointer.value));
const selectedBox = computed(() => boxes.value.find(({ node }) => node === scene.value.selected));
const described = computed(() => hovered.value ?? selectedBox.value);

watchPostEffect(() => canvas.value && paint(canvas.value, size.height, scene.value));

function boxUnder({ offsetX, offsetY }: MouseEvent): FlameBox | undefined {
  return boxAt(scene.value, offsetX, offsetY);
}

function pick(box: FlameBox | undefined): void {
  void selection.pickNode(box?.node ?? null, box?.name);
}

function cost(value: number): string {
  return `${amount(value, selection.shownType?.unit)} (${percent(value, graph.value?.samples ?? 0)})`;
}

function neighbour(from: FlameBox, key: string): FlameBox | undefined {
  if (key === 'ArrowUp') return boxes.value.find(({ node }) => node === from.parent);
  if (key === 'ArrowDown') {
    return boxes.value
      .filter(({ parent }) => parent === from.node)
      .sort((a, b) => b.total - a.total)[0];
  }
  const row = boxes.value.filter(({ depth }) => depth === from.depth);
  return row[row.indexOf(from) + (key === 'ArrowLeft' ? -1 : 1)];
}

function onKey(event: KeyboardEvent): void {
  if (event.key === 'Enter') selection.zoom = scene.value.selected;
  else if (event.key === 'Escape' && selection.zoom !== null) selection.zoom = null;
  else if (event.key === 'Escape') void selection.pickNode(null);
  else if (event.key.startsWith('Arrow')) {
    const next = selectedBox.value ? neighbour(selectedBox.value, event.key) : boxes.value.at(0);
    if (next) pick(next);
    if (next) viewport.value?.scrollTo({ top: next.depth * BOX_HEIGHT - size.height / 2 });
  } else return;
  event.preventDefault();
}
</script>

<template>
  <section class="pane">
    <div class="bar">
      <label v-if="!selection.isImported">
        Unwinder
        <select v-model="selection.unwinder">
          <option value="auto">auto</option>
          <option value="dwarf">dwarf</option>
          <option value="fp">fp</option>
          <option value="kernel-fp">kernel-fp</option>
        </select>
      </label>
      <select
        v-if="workbench.capture"
        aria-label="Sample type"
        :value="selection.shownType?.name"
        @change="selection.sampleType = ($event.target as HTMLSelectElement).value"
      >
        <option v-for="{ name } in workbench.capture.sampleTypes" :key="name">{{ name }}</option>
      </select>
      <label title="Gives inlined functions boxes of their own, which are paler">
        <input v-model="selection.inline" type="checkbox" /> Inlined
      </label>
      <input
        v-model="search"
        type="search"
        placeholder="Find a function"
        aria-label="Find a function"
      />
      <span v-if="search && graph">{{ percent(graph.matched, graph.samples) }} match</span>
      <button v-if="selection.zoom !== null" @click="selection.zoom = null">Zoom out</button>
      <span class="grow clip muted number"
        >Callers on top, siblings by name. Double-click zooms.</span
      >
    </div>
    <p v-if="error" class="hint bad">{{ error }}</p>
    <p v-else-if="!workbench.capture" class="hint">
      Choose a process on the left and press Attach, or open a capture or a profile. Its flame graph
      grows here. To see how a binary will unwind, drop it on the window.
    </p>
    <p v-else-if="!graph" class="hint">Naming the frames…</p>
    <p v-else-if="boxes.length === 0 && selection.isImported" class="hint">
      This profile has nothing of this sample type.
    </p>
    <p v-else-if="boxes.length === 0" class="hint">
      No samples yet. A process is sampled only while it runs on a CPU.
    </p>
    <template v-else>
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
            :aria-label="`Flame graph of ${graph?.samples} samples`"
            :style="{ width: `${size.width}px`, height: `${size.height}px` }"
            @pointermove="pointer = [$event.offsetX, $event.offsetY]"
            @pointerleave="pointer = null"
            @click="pick(boxUnder($event))"
            @dblclick="selection.zoom = boxUnder($event)?.node ?? null"
          />
        </div>
      </div>
      <div class="bar detail" data-test="box-detail">
        <template v-if="described && graph">
          <span class="mono clip">{{ described.name }}</span>
          <span v-if="described.inlined" class="tag muted">inlined</span>
          <span class="muted grow clip">{{ described.module }}</span>
          <span>total {{ cost(described.total) }}</span>
          <span>self {{ cost(described.self) }}</span>
        </template>
        <span v-else class="muted"
          >Click a box to see its {{ selection.isImported ? 'source' : 'samples' }}.</span
        >
      </div>
    </template>
  </section>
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

.detail {
  gap: 12px;
  height: 24px;
  min-height: 0;
  border-top: 1px solid var(--line);
  border-bottom: 0;
}
</style>
