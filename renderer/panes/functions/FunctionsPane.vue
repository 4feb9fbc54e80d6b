<script setup lang="ts">
import { computed, ref, shallowRef, useTemplateRef, watch } from 'vue';
import type { FunctionRow } from '../../../electron/api/contract.ts';
import CostCell from '../../components/CostCell.vue';
import PagedRows from '../../components/PagedRows.vue';
import { useSize } from '../../components/use-size.ts';
import { usePages } from '../../engine/use-pages.ts';
import { useQuery } from '../../engine/use-query.ts';
import { useSelection } from '../../stores/selection.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import NeighbourList from './NeighbourList.vue';

const workbench = useWorkbench();
const selection = useSelection();
const size = useSize(useTemplateRef<HTMLElement>('root'));
const search = ref('');
const order = ref<'self' | 'total'>('self');
const picked = shallowRef<{ row: FunctionRow; index: number } | null>(null);

/** A hidden tab asks for nothing. */
const view = computed(() => (size.height > 0 ? selection.view : null));
const { total, rowAt, show, error } = usePages(
  'listFunctionCosts',
  () => view.value && { ...view.value, order: order.value, search: search.value },
  () => workbench.revision,
);
const { current: neighbours } = useQuery(
  'listNeighbours',
  () => view.value && picked.value && { ...view.value, id: picked.value.row.id },
  () => workbench.revision,
);

/** Rows move as a live profile grows. */
const selected = computed(() => {
  if (picked.value === null) return null;
  const { row, index } = picked.value;
  return (rowAt(index)?.id ?? row.id) === row.id ? index : null;
});

function pick(row: FunctionRow, index: number): void {
  picked.value = { row, index };
  void selection.pickNode(row.node, row.function);
}

watch(
  () => selection.treeName,
  () => (picked.value = null),
);
</script>

<template>
  <section ref="root" class="pane">
    <div class="bar">
      <input
        v-model="search"
        type="search"
        placeholder="Filter by name"
        aria-label="Filter by name"
      />
      <label>
        Order by
        <select v-model="order">
          <option>self</option>
          <option>total</option>
        </select>
      </label>
      <span class="grow clip muted number">The flame graph's choices and filters apply.</span>
    </div>
    <p v-if="error" class="hint bad">{{ error }}</p>
    <p v-else-if="!workbench.capture" class="hint">Attach to a process, or open a profile.</p>
    <p v-else-if="total === null" class="hint">Naming the frames…</p>
    <p v-else-if="total === 0" class="hint">
      {{ search ? 'No function has that in its name.' : 'There are no samples to show.' }}
    </p>
    <div v-else class="halves">
      <div class="half table">
        <div class="columns heading">
          <span class="number">Self</span><span class="number">Total</span><span>Function</span>
        </div>
        <PagedRows
          v-slot="{ row }"
          label="Functions by cost"
          :total="total"
          :row-at="rowAt"
          :selected="selected"
          @show="show"
          @pick="pick"
        >
          <CostCell :value="row.self" />
          <CostCell :value="row.total" />
          <span :title="`${row.function} in ${row.module}`">
            <span class="mono">{{ row.function }}</span> <span class="muted">{{ row.module }}</span>
          </span>
        </PagedRows>
      </div>
      <div class="half neighbours">
        <template v-if="picked && neighbours">
          <NeighbourList title="Callers" :of="picked.row" :rows="neighbours.callers" />
          <NeighbourList title="Callees" :of="picked.row" :rows="neighbours.callees" />
        </template>
        <p v-else-if="!picked" class="hint">Click a function to see its callers and callees.</p>
      </div>
    </div>
  </section>
</template>

<style scoped>
.halves {
  display: grid;
  flex: 1;
  grid-template: minmax(0, 1fr) / minmax(0, 3fr) minmax(0, 2fr);
  min-height: 0;
}

.half {
  display: flex;
  flex-direction: column;
}

.table {
  --columns: 116px 116px 1fr;
}

.neighbours {
  border-left: 1px solid var(--line);
}
</style>
