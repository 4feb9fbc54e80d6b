<script setup lang="ts">
/** The choices that every pane of costs follows. */
import { computed } from 'vue';
import { useQuery } from '../../engine/use-query.ts';
import { useView } from '../../stores/view.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import { grouped } from '../../text/format.ts';
import BreadcrumbTrail from './BreadcrumbTrail.vue';
import LabelSearch from './LabelSearch.vue';

/** A whole stack has no `stop` label. */
const WHOLE = '(none)';

const workbench = useWorkbench();
const view = useView();
const { data: listing } = useQuery(
  'listLabels',
  () => view.whole && { ...view.whole, limit: 0 },
  () => workbench.revision,
);

const health = computed(() => view.summary?.health);
const languages = computed(() =>
  health.value?.languages.map(({ language }) => language).join(', '),
);
const stop = computed({
  get: () => view.labels.find(([key]) => key === 'stop')?.[1] ?? null,
  set(code) {
    const others = view.labels.filter(([key]) => key !== 'stop');
    view.setLabels(code === null ? others : [...others, ['stop', code]]);
  },
});
</script>

<template>
  <div class="bar view" role="toolbar" aria-label="View">
    <label v-if="!view.isImported">
      Unwinder
      <select v-model="view.unwinder">
        <option title="The tables, then labelled guesses">auto</option>
        <option title="The tables alone">dwarf</option>
        <option title="Our own frame-pointer walk">fp</option>
        <option title="The kernel's frame-pointer walk" :disabled="!view.hasKernelChains">
          kernel-fp
        </option>
      </select>
    </label>
    <select
      aria-label="Sample type"
      :value="view.shownType?.name"
      @change="view.setSampleType(($event.target as HTMLSelectElement).value)"
    >
      <option v-for="{ name } in workbench.capture?.sampleTypes" :key="name">{{ name }}</option>
    </select>
    <label title="Gives inlined functions frames of their own">
      <input v-model="view.inline" type="checkbox" /> Inlined
    </label>
    <select v-if="languages || view.frames !== 'all'" v-model="view.frames" aria-label="Frames">
      <option value="all">All frames</option>
      <option value="language">Without the runtime's</option>
      <option value="native">Without {{ languages || 'the language' }}</option>
    </select>
    <select v-if="health" v-model="stop" aria-label="Stop reason">
      <option :value="null">Any stop reason</option>
      <option :value="WHOLE">Reached a root</option>
      <option
        v-for="group in health.stops.filter((each) => !each.complete)"
        :key="group.code"
        :value="group.code"
      >
        {{ group.code }}
      </option>
    </select>
    <template v-if="listing?.keys.length">
      <LabelSearch />
      <label>
        Group by
        <select v-model="view.groupBy">
          <option :value="null">nothing</option>
          <option v-for="{ key, distinct } in listing.keys" :key="key" :value="key">
            {{ key }} ({{ grouped(distinct) }})
          </option>
        </select>
      </label>
    </template>
    <BreadcrumbTrail />
  </div>
</template>

<style scoped>
.view {
  flex-wrap: wrap;
  gap: 3px 8px;
}

.view > :not(nav) {
  flex: none;
}

select {
  max-width: 22ch;
}
</style>
