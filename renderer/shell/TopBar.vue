<script setup lang="ts">
import { computed, useTemplateRef } from 'vue';
import { call, desktop } from '../engine/client.ts';
import { grouped, percent } from '../format.ts';
import { useSelection } from '../stores/selection.ts';
import { useWorkbench } from '../stores/workbench.ts';
import type { LayoutName } from './layout.ts';
import PathDialog from './PathDialog.vue';

const LAYOUTS: [LayoutName, string][] = [
  ['profile', 'Profile'],
  ['inspect', 'Inspect a binary'],
];

defineProps<{ layout: LayoutName }>();
const emit = defineEmits<{ layout: [name: LayoutName] }>();
const workbench = useWorkbench();
const selection = useSelection();
const dialog = useTemplateRef('dialog');
const health = computed(() => selection.summary?.health);

async function choosePath(purpose: 'open' | 'save'): Promise<string | null> {
  return (await (desktop?.choosePath(purpose) ?? dialog.value?.ask(purpose))) ?? null;
}

async function open(): Promise<void> {
  const path = await choosePath('open');
  if (path !== null) await workbench.perform(() => call('openFile', { path }));
}

async function save(): Promise<void> {
  const path = await choosePath('save');
  if (path === null) return;
  await workbench.perform(async () => {
    // The desktop's own dialog has already asked about replacing.
    const outcome = await call('saveCapture', { path, replace: desktop !== undefined });
    if (outcome === 'exists' && confirm(`${path} exists. Replace it?`)) {
      await call('saveCapture', { path, replace: true });
    }
  });
}
</script>

<template>
  <header class="bar">
    <strong>Unspool</strong>
    <button @click="open">Open…</button>
    <button :disabled="!workbench.capture || workbench.capture.isRecording" @click="save">
      Save as…
    </button>
    <div v-if="workbench.capture" class="capture grow" role="status">
      <template v-if="workbench.capture.isRecording">
        <span class="tag bad">● Recording</span>
        <button class="primary" @click="workbench.stop">Stop</button>
      </template>
      <span class="clip" :title="workbench.capture.path">
        {{ workbench.capture.command }} <span class="muted">(pid {{ workbench.capture.pid }})</span>
      </span>
      <span class="tag" data-test="sample-count"
        >{{ grouped(workbench.capture.samples) }} samples</span
      >
      <span class="tag" :class="{ bad: workbench.capture.lost > 0 }">
        {{ grouped(workbench.capture.lost) }} lost
      </span>
      <template v-if="health?.samples">
        <span class="tag" :class="health.complete >= 0.99 * health.samples ? 'good' : 'warn'">
          {{ percent(health.complete, health.samples) }} reach a root
        </span>
        <span v-if="health.guessed" class="tag warn">
          {{ percent(health.guessed, health.samples) }} with a guess
        </span>
      </template>
      <span class="muted clip">{{ workbench.capture.endReason }}</span>
    </div>
    <span v-else class="grow" />
    <label v-for="task in workbench.status.tasks" :key="task.id">
      {{ task.label }}
      <progress :value="task.progress" />
      <button @click="workbench.cancel(task.id)">Cancel</button>
    </label>
    <button
      v-for="[name, title] in LAYOUTS"
      :key="name"
      :aria-pressed="name === layout"
      title="Arranges the panes afresh"
      @click="emit('layout', name)"
    >
      {{ title }}
    </button>
    <PathDialog ref="dialog" />
  </header>
</template>

<style scoped>
header {
  min-height: 34px;
  background: var(--chrome);
}

strong {
  margin-right: 6px;
  font-size: 13px;
}

[aria-pressed='true'] {
  border-color: var(--accent);
  background: var(--selected);
}

.capture {
  display: flex;
  align-items: center;
  gap: 8px;
  margin-left: 10px;
}
</style>
