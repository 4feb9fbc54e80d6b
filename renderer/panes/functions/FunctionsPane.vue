<script setup lang="ts">
import { computed, ref } from 'vue';
import CostCell from '../../components/CostCell.vue';
import GlossaryTerm from '../../components/GlossaryTerm.vue';
import PagedRows from '../../components/PagedRows.vue';
import ProfileState from '../../components/ProfileState.vue';
import { usePickedRow } from '../../components/use-picked-row.ts';
import { usePages } from '../../engine/use-pages.ts';
import { useQuery } from '../../engine/use-query.ts';
import { useDialogs } from '../../stores/dialogs.ts';
import { useView } from '../../stores/view.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import { shortName } from '../../text/short-name.ts';
import NeighbourList from './NeighbourList.vue';

const workbench = useWorkbench();
const view = useView();
const dialogs = useDialogs();
const search = ref('');
const order = ref<'self' | 'total'>('self');

const request = computed(
  () => view.request && { ...view.request, order: order.value, search: search.value },
);
const query = ['listFunctionCosts', () => request.value, () => workbench.revision] as const;
const { total, page, rowAt, show, error, retry } = usePages(...query);
const { picked, pick } = usePickedRow(...query, { rowAt });
const { current: neighbours } = useQuery(
  'listNeighbours',
  () => view.request && picked.value && { ...view.request, id: picked.value.row.id },
  () => workbench.revision,
);
</script>

<template>
  <section class="pane functions">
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
    </div>
    <p v-if="total === 0 && search" class="hint">No function has that in its name.</p>
    <ProfileState
      v-else-if="error || !total"
      :error="error"
      :is-waiting="total === null"
      @retry="retry"
    />
    <div v-else class="halves">
      <div class="half table">
        <div class="columns heading">
          <GlossaryTerm class="number" term="Self" /><GlossaryTerm
            class="number"
            term="Total"
          /><span>Function</span>
        </div>
        <PagedRows
          v-slot="{ row }"
          label="Functions by cost"
          stays-put
          :total="total"
          :row-at="rowAt"
          :identify="(row) => row.id"
          :selected="picked?.index ?? null"
          @show="show"
          @pick="pick"
          v-on="{ menu: dialogs.offerTransforms }"
        >
          <CostCell :value="row.self" :sum="page?.sum ?? 0" />
          <CostCell :value="row.total" :sum="page?.sum ?? 0" />
          <span :title="`${row.function} in ${row.module}`">
            <span class="mono">{{ shortName(row.function, 40) }}</span>
            <span class="muted module">{{ ` ${row.module}` }}</span>
          </span>
        </PagedRows>
      </div>
      <div class="half neighbours">
        <template v-if="picked && neighbours">
          <NeighbourList
            title="Callers"
            :of="picked.row"
            :rows="neighbours.callers"
            :sum="neighbours.sum"
          />
          <NeighbourList
            title="Callees"
            :of="picked.row"
            :rows="neighbours.callees"
            :sum="neighbours.sum"
          />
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

.functions,
.half {
  container-type: inline-size;
}

.table > * {
  --columns: 116px 116px 1fr;
}

@container (width < 520px) {
  .table > * {
    --columns: 48px 48px 1fr;
  }

  .table :deep(.amount) {
    display: none;
  }

  .halves {
    grid-template: minmax(0, 3fr) minmax(0, 2fr) / minmax(0, 1fr);
  }
}

.module {
  margin-left: 12px;
}

.neighbours {
  border-left: 1px solid var(--line);
}
</style>
