<script setup lang="ts">
/** A weight in the profile's unit, with its share of the whole. */
import { amount, percent } from '../format.ts';
import { useSelection } from '../stores/selection.ts';

defineProps<{ value: number }>();
const selection = useSelection();
</script>

<template>
  <span class="number">
    <template v-if="value !== 0">
      {{ amount(value, selection.shownType?.unit) }}
      <span class="muted share">{{ percent(value, selection.summary?.total ?? 0) }}</span>
    </template>
  </span>
</template>

<style scoped>
.share {
  display: inline-block;
  width: 6.5ch;
}
</style>
