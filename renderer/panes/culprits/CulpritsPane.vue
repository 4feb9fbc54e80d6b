<script setup lang="ts">
import { computed, ref, watch } from 'vue';
import VirtualRows from '../../components/VirtualRows.vue';
import { useQuery } from '../../engine/use-query.ts';
import { useSelection } from '../../stores/selection.ts';
import { useView } from '../../stores/view.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import { percent } from '../../text/format.ts';
import { shortName } from '../../text/short-name.ts';

interface Row {
  name: string;
  module: string;
  kind: string;
  samples: number;
  example: number;
  frame: number;
  message?: string;
  remedy: string | null;
}

const workbench = useWorkbench();
const [view, selection] = [useView(), useSelection()];
const list = ref<'functions' | 'modules' | 'doubts'>('functions');
const picked = ref<string | null>(null);
const { current: verdicts, error } = useQuery(
  'compareWalks',
  () => selection.sampleQuery && { against: selection.pointers, within: view.request ?? undefined },
  () => workbench.revision,
);

const rows = computed<Row[]>(() => {
  const { culprits = [], modules = [], doubts = [] } = verdicts.value ?? {};
  if (list.value === 'functions')
    return culprits.map((each) => ({ ...each, name: each.function, kind: each.cause }));
  if (list.value === 'doubts')
    return doubts.map((each) => ({ ...each, name: each.function, kind: each.reason }));
  return modules.map((each) => ({
    ...each,
    name: each.module,
    module: each.path,
    kind: `${each.functions} ${each.functions === 1 ? 'function' : 'functions'}`,
  }));
});
// The ranks change while a recording grows, so a row is known by its example.
const keyOf = (row: Row): string => `${row.example} ${row.name}`;
const selected = computed(() =>
  rows.value.findIndex((row) => keyOf(row) === picked.value && row.example === selection.sample),
);
const share = (count: number): string => percent(count, verdicts.value?.samples ?? 0);

watch([list, () => selection.pointers], () => (picked.value = null));

function pick(index: number): void {
  const row = rows.value[index];
  picked.value = keyOf(row);
  selection.pickExample(row.example, row.frame, 'tables', 'auto');
}
</script>

<template>
  <section class="pane culprits">
    <p v-if="!selection.sampleQuery" class="hint">
      Open a capture to see which functions break its frame-pointer stacks, and the cure.
    </p>
    <template v-else>
      <div class="bar">
        <select v-model="selection.pointers" aria-label="Walk to judge">
          <option value="fp">Frame pointers</option>
          <option value="kernel-fp" :disabled="!view.hasKernelChains">The kernel's chain</option>
        </select>
        <select v-model="list" aria-label="What to rank">
          <option value="functions">Culprits by function</option>
          <option value="modules">Culprits by module</option>
          <option value="doubts">Undecided</option>
        </select>
        <span v-if="verdicts" class="clip" data-test="verdict">
          <span class="tag good">{{ share(verdicts.agree) }} agree</span>
          <span class="tag bad"
            >{{ share(verdicts.samples - verdicts.agree - verdicts.undecided) }} wrong</span
          >
          <span class="tag">{{ share(verdicts.undecided) }} undecided</span>
          <span
            v-if="verdicts.silent"
            class="muted"
            title="These are among the wrong ones. They skip a frame, and still reach the root"
          >
            ({{ share(verdicts.silent) }} wrong yet look whole)
          </span>
        </span>
      </div>
      <p v-if="error" class="hint bad">{{ error }}</p>
      <p v-else-if="!verdicts" class="hint">Comparing…</p>
      <p v-else-if="rows.length === 0" class="hint">
        There are none. The menus above choose another walk or ranking.
      </p>
      <template v-else>
        <p v-if="verdicts.modules.length > 0" class="callout warn">
          {{ verdicts.modules[0].remedy }}
        </p>
        <VirtualRows
          v-slot="{ index }"
          label="Culprits"
          :count="rows.length"
          :identify="(index) => rows[index].name"
          :selected="selected < 0 ? null : selected"
          @pick="pick"
        >
          <span class="number">{{ share(rows[index].samples) }}</span>
          <span class="mono" :title="rows[index].name">{{ shortName(rows[index].name, 34) }}</span>
          <span :class="list === 'functions' ? 'bad' : 'muted'">{{ rows[index].kind }}</span>
          <span class="muted" :title="rows[index].module">{{ rows[index].module }}</span>
        </VirtualRows>
        <p v-if="selected >= 0" class="padded detail">
          {{ rows[selected].message }} {{ rows[selected].remedy }}
        </p>
      </template>
    </template>
  </section>
</template>

<style scoped>
.culprits {
  --columns: 56px minmax(0, 2fr) 140px minmax(0, 1fr);
}

.tag {
  margin-right: 4px;
}

.callout,
.detail {
  margin: 0;
}

.detail {
  border-top: 1px solid var(--line);
}
</style>
