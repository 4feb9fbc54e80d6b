<script setup lang="ts">
import { computed, useTemplateRef } from 'vue';
import type { Request } from '../../electron/api/contract.ts';
import { call, desktop } from '../engine/client.ts';
import { amount, grouped, percent } from '../format.ts';
import { useSelection } from '../stores/selection.ts';
import { useWorkbench } from '../stores/workbench.ts';
import type { LayoutName } from './layout.ts';
import PathDialog from './PathDialog.vue';

const LAYOUTS: [LayoutName, string][] = [
  ['profile', 'Profile'],
  ['compare', 'Compare'],
  ['inspect', 'Inspect a binary'],
];

const EXPORTS: [format: Request<'exportProfile'>['format'], title: string, file: string][] = [
  ['pprof', 'pprof', 'profile.pb.gz'],
  ['folded', 'Folded stacks', 'profile.folded'],
  ['speedscope', 'speedscope', 'profile.speedscope.json'],
  ['svg', 'Flame graph (SVG)', 'profile.svg'],
  ['capture', 'Capture with binaries', 'bundle.unspool'],
];

defineProps<{ layout: LayoutName }>();
const emit = defineEmits<{ layout: [name: LayoutName] }>();
const workbench = useWorkbench();
const selection = useSelection();
const dialog = useTemplateRef('dialog');
const isSettled = computed(() => workbench.capture?.isRecording === false);
const health = computed(() => selection.summary?.health);

async function open(): Promise<void> {
  const path = await (desktop?.choosePath('open') ?? dialog.value?.ask('open'));
  if (path) await workbench.perform(() => call('openFile', { path }));
}

async function fetchProfile(): Promise<void> {
  const path = await dialog.value?.ask('fetch');
  if (path) await workbench.perform(() => call('openFile', { path }));
}

async function write(
  suggestion: string,
  save: (target: { path: string; replace: boolean }) => Promise<'saved' | 'exists'>,
): Promise<void> {
  const path = await (desktop?.choosePath('save', suggestion) ??
    dialog.value?.ask('save', suggestion));
  if (!path) return;
  await workbench.perform(async () => {
    // The desktop's own dialog has already asked about replacing.
    const outcome = await save({ path, replace: desktop !== undefined });
    if (outcome === 'exists' && confirm(`${path} exists. Replace it?`)) {
      await save({ path, replace: true });
    }
  });
}

function save(): Promise<void> {
  return write('capture.unspool', (target) => call('saveCapture', target));
}

async function exportAs(event: Event): Promise<void> {
  const menu = event.target as HTMLSelectElement;
  const choice = EXPORTS.find(([format]) => format === menu.value);
  const { view } = selection;
  menu.value = '';
  if (choice === undefined || view === null) return;
  await write(choice[2], (target) =>
    call('exportProfile', { ...view, ...target, format: choice[0] }),
  );
}
</script>

<template>
  <header class="bar">
    <strong>Unspool</strong>
    <button @click="open">Open…</button>
    <button @click="fetchProfile">Fetch…</button>
    <button :disabled="!isSettled || selection.isImported" @click="save">Save as…</button>
    <select :disabled="!isSettled" aria-label="Export" value="" @change="exportAs">
      <option value="" hidden>Export…</option>
      <option
        v-for="[format, title] in EXPORTS"
        :key="format"
        :value="format"
        :disabled="format === 'capture' && selection.isImported"
      >
        {{ title }}
      </option>
    </select>
    <div v-if="workbench.capture?.importedAs" class="capture grow" role="status">
      <span class="clip">{{ workbench.capture.path }}</span>
      <span class="muted clip">{{ workbench.capture.importedAs }}</span>
      <span v-if="selection.summary" class="tag" data-test="total">
        {{ selection.shownType?.name }}:
        {{ amount(selection.summary.total, selection.shownType?.unit) }}
      </span>
    </div>
    <div v-else-if="workbench.capture" class="capture grow" role="status">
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
      :aria-pressed="name === (layout === 'imported' ? 'profile' : layout)"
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
