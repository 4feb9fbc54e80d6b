<script setup lang="ts">
import { storeToRefs } from 'pinia';
import { computed, onUnmounted, ref } from 'vue';
import type { Request } from '../../../electron/contract/contract.ts';
import VirtualRows from '../../components/VirtualRows.vue';
import { ignoreSecondClick } from '../../components/single-click.ts';
import { useQuery } from '../../engine/use-query.ts';
import { useSettings } from '../../stores/settings.ts';
import { useTarget } from '../../stores/target.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import SamplerSettings from './SamplerSettings.vue';

const REFRESH_MS = 2000;

const workbench = useWorkbench();
const settings = useSettings();
const { search, chosenPid, command } = storeToRefs(useTarget());

// The list holds still under the pointer, so that a click lands on the row that was seen.
const isPointedAt = ref(false);
const tick = ref(0);
const timer = setInterval(() => isPointedAt.value || tick.value++, REFRESH_MS);
onUnmounted(() => clearInterval(timer));
const { data, error } = useQuery(
  'listProcesses',
  () => ({}),
  () => [tick.value, search.value],
);

const processes = computed(() => {
  const words = search.value.toLowerCase().split(/\s+/);
  return (data.value ?? []).filter(({ pid, name, command, user, runtime }) => {
    const text = `${pid} ${name} ${command} ${user} ${runtime ?? ''}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
});
const selected = computed(() => {
  const index = processes.value.findIndex(({ pid }) => pid === chosenPid.value);
  return index >= 0 ? index : processes.value.length === 1 ? 0 : null;
});
const chosen = computed(() => (selected.value === null ? null : processes.value[selected.value]));

function record(target: Request<'startRecording'>['target']): void {
  void workbench.record({ ...settings.sampling, target });
}

function attach(): void {
  if (chosen.value) record({ pid: chosen.value.pid });
}

function snapshot(): void {
  const { keepBinaries } = settings.sampler;
  if (chosen.value) void workbench.snapshot({ pid: chosen.value.pid, keepBinaries });
}
</script>

<template>
  <section class="pane processes">
    <form class="bar" @submit.prevent="attach">
      <input
        v-model="search"
        class="grow"
        type="search"
        placeholder="Name or PID"
        aria-label="Search processes"
      />
      <button class="primary" :disabled="!chosen || workbench.isBusy">Attach</button>
      <button
        type="button"
        title="Shows where each of its threads is now"
        :disabled="!chosen || workbench.isBusy"
        @click="snapshot"
      >
        Snapshot
      </button>
    </form>
    <div class="columns heading">
      <span class="number">PID</span><span>Command</span><span class="number">CPU</span>
    </div>
    <p v-if="error" class="hint bad">{{ error }}</p>
    <p v-else-if="data && processes.length === 0" class="hint">No process matches.</p>
    <div
      v-else
      class="pane grow"
      @pointerenter="isPointedAt = true"
      @pointerleave="isPointedAt = false"
      @dblclick="attach"
      @keydown.enter="attach"
    >
      <VirtualRows
        v-slot="{ index }"
        label="Running processes"
        :count="processes.length"
        :identify="(index) => processes[index].pid"
        :selected="selected"
        @pick="chosenPid = processes[$event].pid"
      >
        <span class="number muted">{{ processes[index].pid }}</span>
        <span
          :class="{ muted: !processes[index].isOwn }"
          :title="`${processes[index].user}: ${processes[index].command}`"
        >
          <span v-if="processes[index].runtime" class="tag" data-test="runtime">{{
            processes[index].runtime
          }}</span>
          {{ processes[index].name }}
          <span class="muted">{{ processes[index].command.replace(/^\S*/, '') }}</span>
        </span>
        <span class="number">{{ processes[index].cpuPercent }}%</span>
      </VirtualRows>
    </div>
    <form
      class="bar foot"
      @click.capture="ignoreSecondClick"
      @submit.prevent="record({ shellCommand: command, terminate: settings.sampler.terminate })"
    >
      <input
        v-model="command"
        class="grow"
        placeholder="A command"
        aria-label="Command to launch"
      />
      <button :disabled="command.trim() === '' || workbench.isBusy">Launch</button>
    </form>
    <SamplerSettings :pid="chosen?.pid" />
  </section>
</template>

<style scoped>
.processes {
  --columns: 48px 1fr 36px;
}

.foot {
  border-top: 1px solid var(--line);
  border-bottom: 0;
}
</style>
