<script setup lang="ts">
import { useQuery } from '../../engine/use-query.ts';
import { grouped, percent } from '../../format.ts';
import { useSelection } from '../../stores/selection.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import LabelSearch from './LabelSearch.vue';

const workbench = useWorkbench();
const selection = useSelection();

const { data: listing } = useQuery(
  'listLabels',
  () => selection.wholeView && { ...selection.wholeView, limit: 0 },
  () => workbench.revision,
);
</script>

<template>
  <div v-if="listing?.keys.length" class="bar labels">
    <LabelSearch />
    <label>
      Group by
      <select v-model="selection.groupBy">
        <option :value="null">nothing</option>
        <option v-for="{ key, distinct } in listing.keys" :key="key" :value="key">
          {{ key }} ({{ grouped(distinct) }})
        </option>
      </select>
    </label>
    <button
      v-for="([key, value], index) in selection.labels"
      :key="index"
      class="chosen"
      :title="`Stop filtering by ${key}=${value}`"
      :aria-label="`Stop filtering by ${key}=${value}`"
      @click="selection.labels = selection.labels.toSpliced(index, 1)"
    >
      <span class="clip">{{ key }}={{ value }}</span> ×
    </button>
    <span v-if="selection.labels.length > 0 && selection.summary" class="muted">
      {{ percent(selection.summary.total, listing.total) }} of the profile
    </span>
  </div>
</template>

<style scoped>
.labels {
  position: relative;
  flex-wrap: wrap;
}

select {
  max-width: 24ch;
}

.chosen {
  display: flex;
  align-items: center;
  gap: 5px;
  max-width: 48ch;
  background: var(--selected);
}
</style>
