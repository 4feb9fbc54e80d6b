<script setup lang="ts">
import { useSelection } from '../stores/selection.ts';

const selection = useSelection();
</script>

<template>
  <p v-if="selection.frame" class="hint">
    There is no binary for {{ selection.frame.module }}. Pick another frame.
  </p>
  <p v-else class="hint">Pick a frame or a module, or drop a binary on the window.</p>
</template>
