<script setup lang="ts">
import { ref } from 'vue';
import { useDialogs, type PathPurpose } from '../../stores/dialogs.ts';

const ON_THE_HOST = 'A path on the machine where Unspool runs.';
const WORDS: Record<PathPurpose, [label: string, button: string, hint: string]> = {
  open: ['Open a capture, a profile or a binary', 'Open', ON_THE_HOST],
  baseline: ['Open the earlier run', 'Open', ON_THE_HOST],
  save: ['Save as', 'Save', ON_THE_HOST],
  fetch: [
    'Fetch a profile from',
    'Fetch',
    'Such as http://localhost:6060/debug/pprof/profile?seconds=10. https+insecure:// skips the check of the certificate.',
  ],
};

const { purpose, suggestion } = defineProps<{ purpose: PathPurpose; suggestion: string }>();
const dialogs = useDialogs();
const path = ref(suggestion);
</script>

<template>
  <form @submit.prevent="dialogs.close(path.trim())">
    <label>
      {{ WORDS[purpose][0] }}
      <input v-model="path" class="mono" required spellcheck="false" />
    </label>
    <p class="muted">{{ WORDS[purpose][2] }}</p>
    <div class="buttons">
      <button type="button" @click="dialogs.close()">Cancel</button>
      <button class="primary">{{ WORDS[purpose][1] }}</button>
    </div>
  </form>
</template>

<style scoped>
label {
  display: grid;
}
</style>
