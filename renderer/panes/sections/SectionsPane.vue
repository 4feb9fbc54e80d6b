<script setup lang="ts">
import { computed } from 'vue';
import type { SectionInfo, SegmentInfo } from '../../../electron/api/contract.ts';
import NoBinary from '../../components/NoBinary.vue';
import SortableTable, { type TableColumn } from '../../components/SortableTable.vue';
import { grouped } from '../../format.ts';
import { useSelection } from '../../stores/selection.ts';

const SECTION_COLUMNS: TableColumn<SectionInfo>[] = [
  { title: 'Section', key: 'name' },
  { title: 'Address', key: 'address', isNumber: true },
  { title: 'Offset', key: 'offset', isNumber: true },
  { title: 'Size', key: 'size', isNumber: true },
  { title: 'Flags', key: 'flags' },
  { title: 'Type', key: 'type' },
];
const SEGMENT_COLUMNS: TableColumn<SegmentInfo>[] = [
  { title: 'Segment', key: 'type' },
  { title: 'Address', key: 'address', isNumber: true },
  { title: 'Offset', key: 'offset', isNumber: true },
  { title: 'In file', key: 'fileSize', isNumber: true },
  { title: 'In memory', key: 'memorySize', isNumber: true },
  { title: 'Flags', key: 'flags' },
];

const selection = useSelection();
const overview = computed(() => selection.overview);

function holdsAddress(start: string, size: number): boolean {
  const distance = BigInt(selection.address ?? -1) - BigInt(start);
  return distance >= 0n && distance < size;
}

const section = computed(() =>
  overview.value?.sections.find(
    (s) => s.flags.includes('A') && holdsAddress(s.address, s.fileSize),
  ),
);
const segment = computed(() =>
  overview.value?.segments.find((s) => s.type === 'LOAD' && holdsAddress(s.address, s.memorySize)),
);

function pickSection({ flags, address }: SectionInfo): void {
  if (flags.includes('A')) selection.address = address;
}
</script>

<template>
  <section class="pane">
    <NoBinary v-if="!selection.binary" />
    <p v-else-if="selection.overviewError" class="hint bad">{{ selection.overviewError }}</p>
    <div v-else-if="overview" class="scroll padded">
      <p>
        <strong>{{ overview.file }}</strong>
        <span class="muted">
          {{ overview.arch }}, {{ overview.type }}, {{ grouped(overview.size) }} bytes</span
        >
      </p>
      <p class="muted">
        Build id <span class="mono">{{ overview.buildId ?? overview.goBuildId ?? 'none' }}</span>
      </p>
      <p class="tags">
        <span
          v-for="(isPresent, name) in { ...overview.unwind, ...overview.debug }"
          :key="name"
          class="tag"
          :class="isPresent ? 'good' : 'muted'"
        >
          {{ isPresent ? '✓' : 'no' }} {{ name }}
        </span>
      </p>
      <p v-for="warning in overview.warnings" :key="warning" class="callout warn">{{ warning }}</p>
      <p v-if="overview.sections.length === 0" class="muted">There are no section headers.</p>
      <SortableTable
        v-else
        label="Section headers"
        :columns="SECTION_COLUMNS"
        :rows="overview.sections"
        :selected="section"
        @pick="pickSection"
      />
      <SortableTable
        label="Program headers"
        :columns="SEGMENT_COLUMNS"
        :rows="overview.segments"
        :selected="segment"
        @pick="selection.address = $event.address"
      />
    </div>
  </section>
</template>

<style scoped>
p {
  margin: 0 0 4px;
  overflow-wrap: anywhere;
}

.tags {
  display: flex;
  flex-wrap: wrap;
  gap: 3px;
}

table {
  margin-top: 8px;
}
</style>
