<script setup lang="ts">
import { computed } from 'vue';
import type { CodeListing, Hex } from '../../../electron/api/contract.ts';
import TextView from './TextView.vue';

const props = defineProps<{ listing: CodeListing; line: number; flagged?: number[] }>();
const emit = defineEmits<{ pick: [address: Hex] }>();

const viewerLines = computed(() => {
  const { lines } = props.listing;
  const cells = lines.map(({ address, rule }) =>
    rule ? [address.slice(2), rule.cfa, rule.ra, rule.fp] : [address.slice(2), 'no rule', '', ''],
  );
  const widths = [0, 1, 2, 3].map((column) =>
    cells.reduce((most, row) => Math.max(most, row[column].length), 0),
  );
  return lines.map(({ text }, index) => ({
    text,
    margin: cells[index].map((cell, column) => cell.padEnd(widths[column])).join(' '),
  }));
});
</script>

<template>
  <TextView
    :lines="viewerLines"
    language="assembly"
    :line="line"
    :flagged="flagged"
    @pick="emit('pick', listing.lines[$event].address)"
  />
</template>
