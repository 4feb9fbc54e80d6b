<script setup lang="ts">
import { computed, inject } from 'vue';
import type { BinaryHandle, ModuleCost } from '../../../electron/contract/contract.ts';
import VirtualRows from '../../components/VirtualRows.vue';
import { IS_AIMED_AT } from '../../engine/use-query.ts';
import { useFiles } from '../../stores/files.ts';
import { usePlace } from '../../stores/place.ts';
import { useView } from '../../stores/view.ts';
import { useWorkbench } from '../../stores/workbench.ts';
import { percent } from '../../text/format.ts';

const workbench = useWorkbench();
const place = usePlace();
const [view, files] = [useView(), useFiles()];

function problemOf({ unavailable, unnamed, kind }: ModuleCost): [tag: string, text: string] | null {
  const share = percent(unnamed.total, view.summary?.total ?? 0);
  if (unavailable && !view.isImported) return ['not usable', unavailable.text];
  if (unnamed.total === 0 || kind === 'unmapped') return null;
  return ['unnamed', `${share} of the profile has a frame in it without a name.`];
}

const namesakesOf = ({ name }: ModuleCost): number =>
  view.summary?.modules.filter((module) => module.name === name).length ?? 0;

// The summary is shared with other panes, and so is not held back for this one.
const isAimedAt = inject(IS_AIMED_AT);
const ranked = computed((last?: typeof view.summary) =>
  isAimedAt?.value && last && view.summary ? last : view.summary,
);

const entries = computed(() => [
  ...workbench.status.files.map((binary) => ({
    ...binary,
    binary,
    moduleId: null,
    distinction: binary.distinction || (view.summary ? 'opened' : ''),
    share: null,
    problem: null,
  })),
  ...(ranked.value?.modules ?? []).map((module) => ({
    ...module,
    share: percent(module.self, ranked.value?.total ?? 0),
    name: module.name || '(no module)',
    distinction: namesakesOf(module) > 1 ? module.path.replace(/\/[^/]*$/, '') : '',
    problem: problemOf(module),
  })),
]);
const selected = computed(() => {
  const index = entries.value.findIndex(({ binary, moduleId }) =>
    place.binary
      ? binary?.id === place.binary.id
      : moduleId !== null && moduleId === place.moduleId,
  );
  return index < 0 ? null : index;
});

function pick(index: number): void {
  const { binary, moduleId, path } = entries.value[index];
  place.pick({ binary, address: null, modulePath: moduleId === null ? undefined : path });
}

function close(index: number | null): void {
  const file = workbench.status.files[index ?? -1] as BinaryHandle | undefined;
  if (file) void files.closeBinary(file);
}
</script>

<template>
  <section class="pane modules">
    <p v-if="entries.length === 0" class="hint">
      The binaries of a capture, and any that you open, are listed here.
    </p>
    <template v-else>
      <div class="columns heading"><span>Binary</span><span class="number">Self</span></div>
      <VirtualRows
        v-slot="{ index }"
        label="Binaries"
        :count="entries.length"
        :identify="(index) => entries[index].path"
        :selected="selected"
        @pick="pick"
        v-on="{ keydown: ({ key }: KeyboardEvent) => key === 'Delete' && close(selected) }"
      >
        <span
          :class="{ muted: !entries[index].binary }"
          :title="entries[index].problem?.[1] ?? entries[index].path"
        >
          <span v-if="entries[index].problem" class="tag bad">{{
            entries[index].problem?.[0]
          }}</span>
          {{ entries[index].name }}
          <span class="muted">{{ entries[index].distinction }}</span>
        </span>
        <span v-if="entries[index].share" class="number">{{ entries[index].share }}</span>
        <button
          v-else
          tabindex="-1"
          :aria-label="`Close ${entries[index].name}`"
          title="Close (Delete)"
          @click.stop="close(index)"
        >
          ×
        </button>
      </VirtualRows>
    </template>
  </section>
</template>

<style scoped>
.modules {
  --columns: 1fr 48px;
}

button {
  justify-self: end;
  height: 18px;
  border: 0;
  background: none;
}
</style>
