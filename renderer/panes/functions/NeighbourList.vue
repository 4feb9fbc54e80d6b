<script setup lang="ts">
import { computed } from 'vue';
import type { Responses } from '../../../electron/contract/contract.ts';
import CostCell from '../../components/CostCell.vue';
import VirtualRows from '../../components/VirtualRows.vue';
import { useDialogs } from '../../stores/dialogs.ts';
import { useSelection } from '../../stores/selection.ts';
import { shortName } from '../../text/short-name.ts';

type Row = Responses['listNeighbours']['callers'][number];

const props = defineProps<{ title: string; of: Row; rows: Row[]; sum: number }>();
const [selection, dialogs] = [useSelection(), useDialogs()];
const selected = computed(() => {
  const index = props.rows.findIndex(({ box }) => box === selection.box?.box);
  return selection.neighbourOf === null || index < 0 ? null : index;
});
</script>

<template>
  <div class="list">
    <div class="columns heading">
      <span class="number">Total</span><span>{{ title }} of {{ shortName(of.function, 28) }}</span>
    </div>
    <p v-if="rows.length === 0" class="hint">None in this profile.</p>
    <VirtualRows
      v-else
      v-slot="{ index }"
      :label="title"
      :count="rows.length"
      :identify="(index) => rows[index].function"
      :selected="selected"
      @pick="selection.pickBox(rows[$event], of)"
      @menu="dialogs.offerTransforms"
    >
      <CostCell :value="rows[index].total" :sum="sum" />
      <span class="mono" :title="rows[index].function">{{
        shortName(rows[index].function, 32)
      }}</span>
    </VirtualRows>
  </div>
</template>

<style scoped>
.list {
  --columns: 116px 1fr;
  display: flex;
  flex: 1;
  flex-direction: column;
  min-height: 0;
}

@container (width < 340px) {
  .list {
    --columns: 48px 1fr;
  }

  :deep(.amount) {
    display: none;
  }
}
</style>
