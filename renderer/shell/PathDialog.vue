<script setup lang="ts">
/** Stands in for a file dialog in a browser, whose own would show another machine's files. */
import { ref, useTemplateRef } from 'vue';

const element = useTemplateRef<HTMLDialogElement>('element');
const purpose = ref<'open' | 'save'>('open');
const path = ref('');
let settle: (path: string | null) => void = () => undefined;

function ask(wanted: 'open' | 'save'): Promise<string | null> {
  purpose.value = wanted;
  path.value = wanted === 'save' ? 'capture.unspool' : '';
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
        {{ purpose === 'open' ? 'Open a capture or a binary' : 'Save the capture as' }}
        <input v-model="path" class="mono" required spellcheck="false" />
      </label>
      <p class="muted">A path on the machine where Unspool runs.</p>
      <div>
        <button type="button" @click="finish(null)">Cancel</button>
        <button class="primary">{{ purpose === 'open' ? 'Open' : 'Save' }}</button>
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
