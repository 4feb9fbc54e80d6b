<script setup lang="ts">
import { computed } from 'vue';
import { costMargin } from '../../components/code/cost-margin.ts';
import TextView from '../../components/code/TextView.vue';
import { useQuery } from '../../engine/use-query.ts';
import { useSelection } from '../../stores/selection.ts';
import { useView } from '../../stores/view.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import { fileName } from '../../text/format.ts';

const LANGUAGES: [RegExp, string][] = [
  [/\.rs$/, 'rust'],
  [/\.go$/, 'go'],
  [/\.py$/, 'python'],
  [/\.java$/, 'java'],
  [/\.[cm]?[jt]s$/, 'javascript'],
  [/\.s$/i, 'assembly'],
];

const workbench = useWorkbench();
const selection = useSelection();
const view = useView();
const frames = computed(() => selection.names?.frames ?? []);
const frame = computed(() => frames.value.at(selection.inlineDepth));
const { current: listing, error } = useQuery(
  'listSource',
  () => {
    const [{ request }, { names }] = [view, selection];
    const file = frame.value?.file;
    return request && names && file ? { ...request, moduleId: names.moduleId, file } : null;
  },
  () => workbench.revision,
);

const language = computed(
  () => LANGUAGES.find(([pattern]) => pattern.test(frame.value?.file ?? ''))?.[1] ?? 'cpp',
);
const lines = computed(() => {
  const { text = '', lines: costs = [], sum = 0 } = listing.value ?? {};
  const byLine = new Map(costs.map((cost) => [cost.line, cost]));
  const texts = text.split(/\r?\n/);
  return texts.map((line, index) => {
    const number = String(index + 1).padStart(String(texts.length).length);
    return { text: line, margin: `${costMargin(byLine.get(index + 1), sum)}  ${number}` };
  });
});
const costly = computed(() => listing.value?.lines.map(({ line }) => line - 1));
</script>

<template>
  <section class="pane">
    <p v-if="!frame" class="hint">
      Pick a box or a frame to see its source, with what each line costs.
    </p>
    <template v-else>
      <div class="bar">
        <select
          v-if="frames.length > 1"
          v-model="selection.inlineDepth"
          class="mono"
          aria-label="Inlined function"
        >
          <option v-for="(each, depth) in frames" :key="depth" :value="depth">
            {{ each.function ?? 'no name' }}{{ depth < frames.length - 1 ? ' (inlined)' : '' }}
          </option>
        </select>
        <strong v-else class="mono clip">{{ frame.function }}</strong>
        <span v-if="frame.file" class="mono clip" :title="listing?.path ?? frame.file">
          {{ fileName(frame.file) }}:{{ frame.line ?? '?' }}
        </span>
        <span class="muted grow number clip">Margin: self, total, line</span>
      </div>
      <p v-if="!frame.file" class="hint">
        No line is known for this frame. The Names pane says what is missing.
      </p>
      <p v-else-if="error" class="hint">{{ error }}</p>
      <template v-else-if="listing">
        <p v-if="listing.warning" class="callout warn">{{ listing.warning }}</p>
        <TextView
          :lines="lines"
          :language="language"
          :line="(frame.line ?? 0) - 1"
          :flagged="costly"
        />
      </template>
    </template>
  </section>
</template>

<style scoped>
select {
  max-width: 45%;
}
</style>
