<script setup lang="ts">
import { ref } from 'vue';
import { useSelection } from '../../stores/selection.ts';

const ACKNOWLEDGED_MS = 2000;

const selection = useSelection();
const isCopied = ref(false);

async function copy(): Promise<void> {
  isCopied.value = await selection.copyBugReport();
  setTimeout(() => (isCopied.value = false), ACKNOWLEDGED_MS);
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
