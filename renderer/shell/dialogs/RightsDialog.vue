<script setup lang="ts">
/** The engine says what to ask, so the question survives a reload and goes when its time is up. */
import { computed, ref, useTemplateRef, watch } from 'vue';
import { useWorkbench } from '../../stores/workbench.ts';

const workbench = useWorkbench();
const element = useTemplateRef<HTMLDialogElement>('element');
const password = ref('');
/** Until the engine's next word, a second click or Enter must not count. */
const isAnswered = ref(false);
const offer = computed(() => workbench.status.rights.offer);
const prompt = computed(() => workbench.status.rights.prompt);

watch(
  [element, () => JSON.stringify(workbench.status.rights)],
  () => {
    [password.value, isAnswered.value] = ['', false];
    element.value?.close();
    if (offer.value ?? prompt.value) element.value?.showModal();
  },
  { flush: 'post' },
);

async function answer(isAgreed: boolean): Promise<void> {
  if (isAnswered.value) return;
  isAnswered.value = true;
  const typed = password.value;
  password.value = '';
  if (prompt.value) await workbench.answerPrompt(isAgreed ? typed : null);
  else await workbench.answerOffer(isAgreed);
  isAnswered.value = false;
}
</script>

<template>
  <dialog
    ref="element"
    class="floating"
    aria-label="Administrator's rights"
    @cancel.prevent="answer(false)"
    @keydown.stop
  >
    <form v-if="offer ?? prompt" @submit.prevent="answer(true)">
      <template v-if="!prompt">
        <p>{{ offer }} Record it with an administrator's rights?</p>
        <p class="muted">
          Only the recorder gets them, and only until the recording ends. The capture will be yours.
        </p>
      </template>
      <template v-else-if="prompt.passwordOf !== null">
        <p>sudo needs a password to run {{ prompt.program }} with an administrator's rights.</p>
        <label>
          Password of {{ prompt.passwordOf }}
          <input v-model="password" type="password" autocomplete="off" autofocus />
        </label>
        <p v-if="prompt.wasWrong" class="bad" role="alert">sudo did not accept that. Try again.</p>
        <p v-else class="muted">
          It goes to sudo on the machine where Unspool runs, and is not kept.
        </p>
      </template>
      <p v-else>
        Waiting for {{ prompt.elevator }} to start {{ prompt.program }}. If it has opened a dialog,
        answer there.
      </p>
      <div class="buttons">
        <button type="button" @click="answer(false)">Cancel</button>
        <button v-if="!prompt" class="primary">Record as administrator</button>
        <button v-else-if="prompt.passwordOf !== null" class="primary">Continue</button>
      </div>
    </form>
  </dialog>
</template>

<style scoped>
dialog {
  width: 520px;
  margin-top: 12vh;
  padding: 14px;
  color: inherit;
  overflow-wrap: anywhere;
}

label {
  display: grid;
}

p:first-child {
  margin-top: 0;
}

.buttons {
  display: flex;
  justify-content: end;
  gap: 6px;
}
</style>
