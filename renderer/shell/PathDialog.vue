<script setup lang="ts">
/** Asks for a URL; and in a browser, whose own dialog would show another machine's files, for a path. */
import { ref, useTemplateRef } from 'vue';

const ON_THE_HOST = 'A path on the machine where Unspool runs.';
const PURPOSES = {
  open: ['Open a capture, a profile or a binary', 'Open', ON_THE_HOST],
  save: ['Save as', 'Save', ON_THE_HOST],
  fetch: [
    'Fetch a profile from',
    'Fetch',
    'Such as http://localhost:6060/debug/pprof/profile?seconds=10. https+insecure:// skips the check of the certificate.',
  ],
};

type Purpose = keyof typeof PURPOSES;

const element = useTemplateRef<HTMLDialogElement>('element');
const purpose = ref<Purpose>('open');
const path = ref('');
let settle: (path: string | null) => void = () => undefined;

function ask(wanted: Purpose, suggestion = ''): Promise<string | null> {
  purpose.value = wanted;
  path.value = suggestion;
  element.value?.showModal();
  return new Promise((resolve) => (settle = resolve));
}

function finish(answer: string | null): void {
  settle(answer);
  element.value?.close();
}

defineExpose({ ask });
</script>

<template>
  <dialog ref="element" @cancel="finish(null)">
    <form @submit.prevent="finish(path.trim())">
      <label>
        {{ PURPOSES[purpose][0] }}
        <input v-model="path" class="mono" required spellcheck="false" />
      </label>
      <p class="muted">{{ PURPOSES[purpose][2] }}</p>
      <div>
        <button type="button" @click="finish(null)">Cancel</button>
        <button class="primary">{{ PURPOSES[purpose][1] }}</button>
      </div>
    </form>
  </dialog>
</template>

<style scoped>
dialog {
  width: 520px;
  border: 1px solid var(--line);
  border-radius: 6px;
  background: var(--page);
  color: inherit;
}

label {
  display: grid;
}

div {
  display: flex;
  justify-content: end;
  gap: 6px;
}
</style>
