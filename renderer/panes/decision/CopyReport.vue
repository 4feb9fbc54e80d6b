<script setup lang="ts">
import { ref } from 'vue';
import { call } from '../../engine/client.ts';
import { useSelection } from '../../stores/selection.ts';
import { useWorkbench } from '../../stores/workbench.ts';

const ACKNOWLEDGED_MS = 2000;

const workbench = useWorkbench();
const selection = useSelection();
const isCopied = ref(false);

async function copy(): Promise<void> {
  const { walks, sample: index } = selection;
  if (walks === null || index === null) return;
  await workbench.perform(async () => {
    await navigator.clipboard.writeText(await call('reportSample', { ...walks, index }));
    isCopied.value = true;
    setTimeout(() => (isCopied.value = false), ACKNOWLEDGED_MS);
  });
}
</script>

<template>
  <button
    title="Both walks of this sample as Markdown, with its paths and the stack words that were read"
    aria-live="polite"
    @click="copy"
  >
    {{ isCopied ? '✓ Copied' : 'Copy as bug report' }}
  </button>
</template>
