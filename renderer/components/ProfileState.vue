<script setup lang="ts">
/** What a pane of costs shows while it has nothing else. */
import { useView } from '../stores/view.ts';
import { useWorkbench } from '../stores/workbench.ts';

defineProps<{ error: string | null; isWaiting: boolean }>();
const emit = defineEmits<{ retry: [] }>();
const workbench = useWorkbench();
const view = useView();
</script>

<template>
  <p v-if="!workbench.capture" class="hint">
    Choose a process and press Attach, or drop a capture or a profile on the window.
  </p>
  <p v-else-if="error" class="hint bad">
    {{ error }} <button @click="emit('retry')">Try again</button>
  </p>
  <p v-else-if="isWaiting" class="hint">Naming the frames…</p>
  <p v-else-if="view.isNarrowed" class="hint">
    No sample passes the filters. <button @click="view.clear">Clear them</button>
  </p>
  <p v-else-if="view.isImported" class="hint">
    This profile has nothing of this sample type. Choose another above.
  </p>
  <p v-else class="hint">No samples yet. A process is sampled only while it runs on a CPU.</p>
</template>
