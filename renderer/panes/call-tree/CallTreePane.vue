<script setup lang="ts">
import { computed, ref, useTemplateRef, watch } from 'vue';
import type { Responses } from '../../../electron/contract/contract.ts';
import CostCell from '../../components/CostCell.vue';
import GlossaryTerm from '../../components/GlossaryTerm.vue';
import PagedRows from '../../components/PagedRows.vue';
import ProfileState from '../../components/ProfileState.vue';
import { usePickedRow } from '../../components/use-picked-row.ts';
import { useSize } from '../../components/use-size.ts';
import { usePages } from '../../engine/use-pages.ts';
import { useDialogs } from '../../stores/dialogs.ts';
import { useView } from '../../stores/view.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import { shortName } from '../../text/short-name.ts';

type OutlineRow = Responses['listCallTree']['rows'][number];

const INDENT = 10;

const workbench = useWorkbench();
const view = useView();
const dialogs = useDialogs();
const size = useSize(useTemplateRef<HTMLElement>('root'));
const inverted = ref(false);
const choices = ref(new Map<number, boolean>());
const firstShown = ref(0);

const keysThatAre = (isOpen: boolean): number[] =>
  [...choices.value].filter((choice) => choice[1] === isOpen).map(([key]) => key);

const request = computed(
  () =>
    view.request && {
      ...view.request,
      inverted: inverted.value,
      opened: keysThatAre(true),
      closed: keysThatAre(false),
    },
);
const query = ['listCallTree', () => request.value, () => workbench.revision] as const;
const pages = usePages(...query);
const { error, page } = pages;
const { picked, pick } = usePickedRow(...query, pages);

/** The last count stands while a row opens, so that the list keeps its place and its focus. */
const total = ref<number | null>(null);
watch(pages.total, (count) => (total.value = count ?? total.value));

/** Deep rows move left together, or their names would leave the pane. */
const hiddenDepth = computed(() =>
  Math.max(0, (pages.rowAt(firstShown.value)?.depth ?? 0) - Math.floor(size.width / 5 / INDENT)),
);

function show(first: number): void {
  firstShown.value = first;
  pages.show(first);
}

function setOpen(row: OutlineRow | undefined, isOpen: boolean): void {
  if (row && row.isOpen !== null) choices.value.set(row.key, isOpen);
}

function onKey({ key, altKey }: KeyboardEvent): void {
  if (altKey) return;
  if (key === 'ArrowRight' || key === 'ArrowLeft') setOpen(picked.value?.row, key === 'ArrowRight');
}

watch([inverted, () => view.treeName], () => (choices.value = new Map()));
</script>

<template>
  <section ref="root" class="pane tree">
    <div class="bar">
      <label title="Starts from the functions that were running, and opens to their callers">
        <input v-model="inverted" type="checkbox" /> Inverted
      </label>
    </div>
    <ProfileState
      v-if="error || !total || !workbench.capture"
      :error="error"
      :is-waiting="total === null"
      @retry="pages.retry"
    />
    <template v-else>
      <div class="columns heading">
        <GlossaryTerm class="number" term="Total" /><GlossaryTerm class="number" term="Self" /><span
          >Function</span
        ><span class="module">Module</span>
      </div>
      <PagedRows
        v-slot="{ row }"
        label="Calls"
        :total="total"
        :row-at="pages.rowAt"
        :identify="(row) => row.key"
        :selected="picked?.index ?? null"
        @show="show"
        @pick="pick"
        v-on="{ keydown: onKey, menu: dialogs.offerTransforms }"
      >
        <CostCell :value="row.total" :sum="page?.sum ?? 0" />
        <CostCell :value="row.self" :sum="page?.sum ?? 0" />
        <span
          class="mono"
          :title="row.function"
          :style="{ paddingLeft: `${INDENT * Math.max(0, row.depth - hiddenDepth)}px` }"
        >
          <button
            class="twisty"
            tabindex="-1"
            :disabled="row.isOpen === null"
            :aria-label="row.isOpen ? 'Close' : 'Open'"
            @mousedown.prevent
            @click="setOpen(row, !row.isOpen)"
          >
            {{ row.isOpen ? '▾' : '▸' }}
          </button>
          {{ shortName(row.function, 60) }}
        </span>
        <span class="muted module">{{ row.module }}</span>
      </PagedRows>
    </template>
  </section>
</template>

<style scoped>
.tree {
  container-type: inline-size;
}

.tree > * {
  --columns: 116px 116px 1fr 16%;
}

/* In a narrow pane, the names need the room more than the numbers. */
@container (width < 520px) {
  .tree > * {
    --columns: 48px 48px 1fr;
  }

  .module,
  :deep(.amount) {
    display: none;
  }
}

.twisty {
  width: 14px;
  padding: 0;
  border: 0;
  background: none;
}

.twisty:disabled {
  visibility: hidden;
}
</style>
