<script setup lang="ts">
import { computed, ref, watch } from 'vue';
import { useFiles } from '../stores/files.ts';
import { useLayout } from '../stores/layout.ts';
import { useSettings } from '../stores/settings.ts';
import { useWorkbench } from '../stores/workbench.ts';

const workbench = useWorkbench();
const [files, layout, settings] = [useFiles(), useLayout(), useSettings()];
const dismissed = ref(new Set<string>());
const warnings = computed(() => {
  const { capture, baseline, settingsWarning } = workbench.status;
  return [
    ...(capture?.run?.isLeftRunning
      ? [`The command is still running, as process ${capture.pid}.`]
      : []),
    ...(capture?.warnings ?? []),
    ...(baseline?.warnings ?? []).map((warning) => `In the baseline: ${warning}`),
    ...(settingsWarning === null ? [] : [settingsWarning]),
  ].filter((warning) => !dismissed.value.has(warning));
});
const failedRun = computed(() => {
  const { run, endReason } = workbench.capture ?? {};
  const text = run?.hasFailed && endReason ? `${endReason} ${run.lastLine}` : null;
  return text === null || dismissed.value.has(text) ? null : text;
});

function offersFrames(warning: string): boolean {
  const language = workbench.status.isAgainAlike && workbench.capture?.unreadLanguage;
  return warning.startsWith(`${language}'s`) && warning.includes('[not-read]');
}

watch(
  () => workbench.capture?.id,
  () => dismissed.value.clear(),
);
</script>

<template>
  <div class="notices">
    <div v-if="workbench.disconnection" class="callout bad" role="alert">
      {{ workbench.disconnection }}
    </div>
    <div v-if="workbench.failure" class="callout bad" role="alert">
      <span class="grow">{{ workbench.failure }}</span>
      <button @click="workbench.failure = null">Dismiss</button>
    </div>
    <div v-if="failedRun" class="callout bad" role="alert">
      <span class="grow">{{ failedRun }}</span>
      <button @click="layout.reveal('output')">Show its output</button>
      <button @click="dismissed.add(failedRun)">Dismiss</button>
    </div>
    <div v-if="workbench.success" class="callout good" role="status" data-test="success">
      <span class="grow">{{ workbench.success }}</span>
      <button @click="workbench.success = null">Dismiss</button>
    </div>
    <div v-if="files.setAside" class="callout warn" data-test="set-aside">
      <span class="grow"
        >The earlier recording is not saved. It stays on the start screen until you save or discard
        it.</span
      >
      <button @click="files.open(files.setAside)">Reopen</button>
      <button @click="files.openBaseline(files.setAside)">Show what changed</button>
      <button @click="files.discard(files.setAside)">Discard…</button>
      <button @click="files.setAside = null">Keep</button>
    </div>
    <div v-if="workbench.capture?.isWaiting" class="callout">
      <span class="grow"
        >Process {{ workbench.capture.pid }} is waiting. A snapshot shows where.</span
      >
      <button
        @click="
          workbench.snapshot({
            pid: workbench.capture.pid,
            keepBinaries: settings.sampler.keepBinaries,
          })
        "
      >
        Take a snapshot
      </button>
    </div>
    <div v-for="warning in warnings" :key="warning" class="callout warn">
      <span class="grow">{{ warning }}</span>
      <button v-if="offersFrames(warning)" @click="workbench.recordWithFrames">
        Record with {{ workbench.capture?.unreadLanguage }}'s frames
      </button>
      <button @click="dismissed.add(warning)">Dismiss</button>
    </div>
  </div>
</template>

<style scoped>
.notices {
  flex: none;
  max-height: 20vh;
  overflow: auto;
}

.callout {
  display: flex;
  align-items: center;
  gap: 8px;
  margin: 0;
}
</style>
