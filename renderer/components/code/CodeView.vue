<script setup lang="ts">
import { onMounted, onUnmounted, shallowRef, useTemplateRef, watchEffect } from 'vue';
import type { CodeListing, Hex } from '../../../electron/api/contract.ts';
import { isDark } from '../color-scheme.ts';
import { useSize } from '../use-size.ts';
import type { CodeViewer, ViewerLine } from './monaco.ts';

const props = defineProps<{ listing: CodeListing; line: number; flagged?: number[] }>();
const emit = defineEmits<{ pick: [address: Hex] }>();
const element = useTemplateRef<HTMLElement>('element');
const size = useSize(element);
const viewer = shallowRef<CodeViewer>();
const hasFailed = shallowRef(false);

function viewerLines({ lines }: CodeListing): ViewerLine[] {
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
}

onMounted(async () => {
  const monaco = await import('./monaco.ts').catch(() => undefined);
  hasFailed.value = monaco === undefined;
  if (monaco === undefined || element.value === null) return;
  viewer.value = new monaco.CodeViewer(element.value, (line) =>
    emit('pick', props.listing.lines[line].address),
  );
});
onUnmounted(() => viewer.value?.dispose());

let shown: CodeListing | undefined;
watchEffect(() => viewer.value?.setDark(isDark.value));
watchEffect(() => {
  if (viewer.value === undefined || size.height === 0) return;
  if (shown !== props.listing) viewer.value.show(viewerLines((shown = props.listing)));
  viewer.value.mark(props.line, props.flagged ?? []);
});
</script>

<template>
  <p v-if="hasFailed" class="hint bad">The code viewer did not load. Reload the page.</p>
  <div v-else ref="element" class="code" />
</template>

<style scoped>
.code {
  flex: 1;
  min-width: 0;
  min-height: 0;
  overflow: hidden;
}

.code :deep(.flagged-line-mark) {
  border-left: 3px solid var(--warn);
  background: var(--warn-fill);
}

.code :deep(.current-line-mark) {
  background: var(--selected);
}
</style>
