<script setup lang="ts">
import { computed, watchEffect } from 'vue';
import VerdictShares from '../components/VerdictShares.vue';
import { ignoreSecondClick } from '../components/single-click.ts';
import { useFiles } from '../stores/files.ts';
import { useView } from '../stores/view.ts';
import { useWorkbench } from '../stores/workbench.ts';
import { amount, fileName, grouped } from '../text/format.ts';

const [workbench, view, files] = [useWorkbench(), useView(), useFiles()];
const capture = computed(() => workbench.capture);
const health = computed(() => view.summary?.health);

watchEffect(() => {
  const { isUnsaved, command, path } = capture.value ?? {};
  const name = isUnsaved ? `${command} (unsaved)` : path && fileName(path);
  document.title = name ? `${name} – Unspool` : 'Unspool';
});
</script>

<template>
  <div v-if="capture?.importedAs" class="capture grow" role="status">
    <span class="clip" :title="capture.path">{{ fileName(capture.path) }}</span>
    <span class="muted clip">{{ capture.importedAs }}</span>
    <span v-if="view.summary" class="tag" data-test="total">
      {{ view.shownType?.name }}: {{ amount(view.summary.total, view.shownType?.unit) }}
    </span>
  </div>
  <div v-else-if="capture" class="capture grow" role="status" @click.capture="ignoreSecondClick">
    <template v-if="capture.isRecording">
      <span class="tag bad">● {{ capture.endReason ? 'Ending' : 'Recording' }}</span>
      <button class="primary" @click="workbench.stop">Stop</button>
    </template>
    <button v-else-if="capture.isUnsaved" title="This recording is not saved" @click="files.save">
      Save as…
    </button>
    <button
      v-if="!workbench.isBusy && workbench.status.isAgainAlike"
      :title="`Records ${workbench.status.again}${capture.isSnapshot ? '' : ', and shows what changed'} (Ctrl+E)`"
      @click="workbench.recordAgain"
    >
      Record again
    </button>
    <span class="clip command" :title="capture.path">{{
      capture.command.replace(/^\/\S*\//, '')
    }}</span>
    <span class="muted">({{ capture.run?.isShell ? 'shell, ' : '' }}pid {{ capture.pid }})</span>
    <VerdictShares v-if="health?.samples" :health="health" />
    <span class="tag" data-test="sample-count">{{ grouped(capture.samples) }} samples</span>
    <span class="tag" :class="capture.lost > 0 ? 'bad' : 'roomy'"
      >{{ grouped(capture.lost) }} lost</span
    >
    <span
      v-if="!capture.run?.hasFailed"
      class="muted clip grow ending"
      :title="capture.endReason ?? ''"
      ><span>{{ capture.endReason }}</span></span
    >
  </div>
  <span v-else class="grow" />
</template>

<style scoped>
.capture {
  display: flex;
  align-items: center;
  gap: 8px;
  margin-left: 6px;
  overflow: hidden;
}

.command {
  min-width: 6ch;
}

/* Too little of it would show to be read. Output has it for a launched command. */
.ending {
  container-type: inline-size;
}

@container (width < 150px) {
  .ending > * {
    display: none;
  }
}

@media (width < 1500px) {
  .roomy {
    display: none;
  }
}
</style>
