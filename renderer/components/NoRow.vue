<script setup lang="ts">
import { useSelection } from '../stores/selection.ts';
import NoBinary from './NoBinary.vue';

const selection = useSelection();
</script>

<template>
  <NoBinary v-if="!selection.binary" />
  <p v-else-if="!selection.address" class="hint">
    Pick a row of the stack deltas, or an instruction.
  </p>
  <p v-else-if="selection.rowError" class="hint bad">{{ selection.rowError }}</p>
  <p v-else class="hint">No rule covers {{ selection.address }}.</p>
</template>
