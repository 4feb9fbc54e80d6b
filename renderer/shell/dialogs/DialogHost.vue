<script setup lang="ts">
import { useTemplateRef, watch } from 'vue';
import { useDialogs } from '../../stores/dialogs.ts';
import CommandPalette from './CommandPalette.vue';
import HelpSheet from './HelpSheet.vue';
import PathForm from './PathForm.vue';

const TITLES = {
  path: 'Path',
  confirm: 'Question',
  palette: 'All commands',
  help: 'Keys and terms',
};

const dialogs = useDialogs();
const element = useTemplateRef<HTMLDialogElement>('element');

// Closing gives the focus back to where it was, which must happen before a command moves it on.
watch(
  () => dialogs.open,
  () => element.value?.close(),
  { flush: 'sync' },
);
watch(
  () => dialogs.open,
  (open) => open && element.value?.showModal(),
  { flush: 'post' },
);
</script>

<template>
  <dialog
    ref="element"
    class="floating"
    :class="dialogs.open?.kind"
    :aria-label="dialogs.open ? TITLES[dialogs.open.kind] : undefined"
    @cancel="dialogs.close()"
    @mousedown.self="dialogs.close()"
  >
    <PathForm
      v-if="dialogs.open?.kind === 'path'"
      :purpose="dialogs.open.purpose"
      :suggestion="dialogs.open.suggestion"
    />
    <form
      v-else-if="dialogs.open?.kind === 'confirm'"
      @submit.prevent="dialogs.close(dialogs.open.action)"
    >
      <p>{{ dialogs.open.question }}</p>
      <div class="buttons">
        <button type="button" autofocus @click="dialogs.close()">Cancel</button>
        <button class="primary">{{ dialogs.open.action }}</button>
      </div>
    </form>
    <CommandPalette v-else-if="dialogs.open?.kind === 'palette'" />
    <HelpSheet v-else-if="dialogs.open?.kind === 'help'" />
  </dialog>
</template>

<style scoped>
dialog {
  width: 520px;
  margin-top: 12vh;
  padding: 0;
  color: inherit;
  overflow-wrap: anywhere;
}

.help {
  width: 900px;
  max-height: 80vh;
}

dialog :deep(form) {
  padding: 14px;
}

dialog :deep(.buttons) {
  display: flex;
  justify-content: end;
  gap: 6px;
}

p {
  margin-top: 0;
}
</style>
