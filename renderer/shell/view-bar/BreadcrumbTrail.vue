<script setup lang="ts">
/** What narrows or reshapes the profile. Each can be taken back by itself. */
import { computed } from 'vue';
import { useView } from '../../stores/view.ts';
import { describeTransform } from '../commands/transforms.ts';

const view = useView();
const crumbs = computed(() => [
  ...view.labels.map(([key, value]) => ({
    text: `${key}=${value}`,
    undo: () => view.toggleLabel(key, value),
  })),
  ...(view.range ? [view.range] : []).map(([from, to]) => ({
    text: `${from} to ${to} s`,
    undo: () => (view.range = undefined),
  })),
  ...view.transforms.map((transform, index) => ({
    text: describeTransform(transform),
    undo: () => (view.transforms = view.transforms.toSpliced(index, 1)),
  })),
]);
</script>

<template>
  <nav aria-label="Filters and transforms">
    <span v-if="crumbs.length === 0" class="muted clip">
      The whole profile. Right-click a function to focus on it, merge it or drop it.
    </span>
    <button v-else title="Clears them all" @click="view.clear">Whole profile</button>
    <template v-for="({ text, undo }, index) in crumbs" :key="index">
      <span class="muted" aria-hidden="true">›</span>
      <button class="crumb" :title="`Undo ${text}`" :aria-label="`Undo ${text}`" @click="undo">
        <span class="clip">{{ text }}</span> ×
      </button>
    </template>
  </nav>
</template>

<style scoped>
nav {
  display: flex;
  align-items: center;
  gap: 4px;
  min-width: 0;
  padding-left: 8px;
  overflow-x: auto;
  border-left: 1px solid var(--line);
  scrollbar-width: none;
}

.crumb {
  display: flex;
  flex: 0 1 auto;
  align-items: center;
  gap: 5px;
  min-width: 9ch;
  max-width: 44ch;
  background: var(--selected);
}
</style>
