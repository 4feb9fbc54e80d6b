<script setup lang="ts">
import { computed } from 'vue';
import { readOrigin, type FrameExplanation } from '../../../electron/contract/contract.ts';

const { runtime } = defineProps<{ runtime: NonNullable<FrameExplanation['runtime']> }>();

const sources = computed(() => [...new Set(runtime.reads.flatMap(({ source }) => source ?? []))]);
</script>

<template>
  <div data-test="runtime-reads">
    <p>{{ runtime.language }} {{ runtime.version }}. {{ runtime.reason }}</p>
    <p v-for="(source, index) in sources" :key="source" class="muted">
      Offsets<sup v-if="sources.length > 1">{{ index + 1 }}</sup> from {{ source }}.
    </p>
    <table v-if="runtime.reads.length > 0">
      <thead class="muted">
        <tr>
          <th>Field</th>
          <th class="number">Offset</th>
          <th>Value</th>
          <th>Read</th>
        </tr>
      </thead>
      <tbody class="mono">
        <tr
          v-for="(read, index) in runtime.reads"
          :key="index"
          :title="`At ${read.address}, ${readOrigin(read)}`"
        >
          <td>{{ read.field }}</td>
          <td class="number">
            {{ read.offset
            }}<sup v-if="read.source && sources.length > 1">{{
              sources.indexOf(read.source) + 1
            }}</sup>
          </td>
          <td>{{ read.value }}</td>
          <td class="muted">{{ read.when }}</td>
        </tr>
      </tbody>
    </table>
  </div>
</template>

<style scoped>
p {
  margin: 4px 0;
  overflow-wrap: anywhere;
}

table {
  border-spacing: 0;
  line-height: 17px;
}

th {
  font-weight: normal;
  text-align: left;
}

th,
td {
  padding: 0 10px 0 0;
  white-space: nowrap;
}
</style>
