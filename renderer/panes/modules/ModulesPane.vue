<script setup lang="ts">
import { computed } from 'vue';
import VirtualRows from '../../components/VirtualRows.vue';
import { percent } from '../../format.ts';
import { useSelection } from '../../stores/selection.ts';
import { useWorkbench } from '../../stores/workbench.ts';

const workbench = useWorkbench();
const selection = useSelection();

const entries = computed(() => [
  ...workbench.status.files.map((binary) => ({ ...binary, binary, share: 'file', problem: null })),
  ...(selection.summary?.modules ?? []).map((module) => ({
    ...module,
    share: percent(module.self, selection.summary?.health.samples ?? 0),
    problem: module.unavailable?.text ?? null,
  })),
]);
const selected = computed(() => {
  const index = entries.value.findIndex(
    ({ binary }) => binary && binary.id === selection.binary?.id,
  );
  return index < 0 ? null : index;
});

function pick(index: number): void {
  const { binary } = entries.value[index];
  if (binary) selection.pickAddress(binary, null);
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
        :selected="selected"
        @pick="pick"
      >
        <span
          :class="{ muted: !entries[index].binary }"
          :title="entries[index].problem ?? entries[index].path"
        >
          <span v-if="entries[index].problem" class="tag bad">not usable</span>
          {{ entries[index].name }}
        </span>
        <span class="number">{{ entries[index].share }}</span>
      </VirtualRows>
    </template>
  </section>
</template>

<style scoped>
.modules {
  --columns: 1fr 48px;
}
</style>
