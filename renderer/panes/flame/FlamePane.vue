<script setup lang="ts">
import { computed, ref, shallowRef } from 'vue';
import type { FlameBox } from '../../../electron/api/contract.ts';
import FlameCanvas from '../../components/flame/FlameCanvas.vue';
import { fillByMatch, fillByModule } from '../../components/flame/paint.ts';
import { useQuery } from '../../engine/use-query.ts';
import { amount, percent } from '../../format.ts';
import { useSelection } from '../../stores/selection.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import LabelBar from './LabelBar.vue';

const workbench = useWorkbench();
const selection = useSelection();
const width = ref(0);
const search = ref('');
const hovered = shallowRef<FlameBox>();

const { data: graph, error } = useQuery(
  'flameGraph',
  () =>
    selection.view && {
      ...selection.view,
      zoom: selection.zoom,
      pixels: Math.max(100, width.value),
      search: search.value,
    },
  () => workbench.revision,
);

const boxes = computed(() => graph.value?.boxes ?? []);
/** By frame of the selected sample: its own node, and those of what is inlined there. */
const frames = computed(() => {
  const { nodes = [], inlinedNodes = [] } = selection.inspection ?? {};
  return nodes.map((node, depth) => [node, ...inlinedNodes[depth]]);
});
const path = computed(() => frames.value.flat());
const selected = computed(() => {
  const { node, side, graphSide, depth } = selection;
  const inFrame = side === graphSide ? frames.value.at(depth) : undefined;
  if (node !== null && (inFrame?.includes(node) || !path.value.includes(node))) return node;
  return inFrame?.[0] ?? node;
});
const described = computed(
  () => hovered.value ?? boxes.value.find(({ node }) => node === selected.value),
);

function pick(box: FlameBox | undefined): void {
  void selection.pickNode(box?.node ?? null, box?.name);
}

/** A label is no code, so it does not take a module's colour. */
function fillByKind(box: FlameBox, isDark: boolean): string {
  return box.kind === 'label' ? `hsl(228 45% ${isDark ? 34 : 88}%)` : fillByModule(box, isDark);
}

function cost(value: number): string {
  return `${amount(value, selection.shownType?.unit)} (${percent(value, graph.value?.samples ?? 0)})`;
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
    <LabelBar />
    <p v-if="error" class="hint bad">{{ error }}</p>
    <p v-else-if="!workbench.capture" class="hint">
      Choose a process on the left and press Attach, or open a capture or a profile. Its flame graph
      grows here. To see how a binary will unwind, drop it on the window.
    </p>
    <p v-else-if="!graph" class="hint">Naming the frames…</p>
    <p
      v-else-if="boxes.length === 0 && selection.groupBy !== null && graph.samples > 0"
      class="hint"
    >
      Each value of {{ selection.groupBy }} is narrower than a pixel. Filter by label to see one.
    </p>
    <p v-else-if="boxes.length === 0 && selection.labels.length > 0" class="hint">
      No sample has those labels.
    </p>
    <p v-else-if="boxes.length === 0 && selection.isImported" class="hint">
      This profile has nothing of this sample type.
    </p>
    <p v-else-if="boxes.length === 0" class="hint">
      No samples yet. A process is sampled only while it runs on a CPU.
    </p>
    <template v-else>
      <FlameCanvas
        v-model:zoom="selection.zoom"
        :boxes="boxes"
        :span="graph.width"
        :label="`Flame graph of ${graph.samples} samples`"
        :selected="selected"
        :path="path"
        :fill="search ? fillByMatch : fillByKind"
        @pick="pick"
        @hover="hovered = $event"
        @resize="width = $event"
      />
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
.pane {
  container-type: size;
}

.detail {
  gap: 12px;
  height: 24px;
  min-height: 0;
  border-top: 1px solid var(--line);
  border-bottom: 0;
}
</style>
