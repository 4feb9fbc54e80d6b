<script setup lang="ts" generic="Row extends object">
import { computed, shallowRef } from 'vue';

export interface TableColumn<Row> {
  title: string;
  key: keyof Row;
  /** Numbers and `0x` addresses sort by value and align right. */
  isNumber?: boolean;
}

const props = defineProps<{
  label: string;
  columns: TableColumn<Row>[];
  rows: Row[];
  selected?: Row;
}>();
const emit = defineEmits<{ pick: [row: Row] }>();
const order = shallowRef<{ column: TableColumn<Row>; sign: 1 | -1 } | null>(null);

const sorted = computed(() => {
  if (order.value === null) return props.rows;
  const { column, sign } = order.value;
  const value = (row: Row): bigint | string =>
    column.isNumber ? BigInt(row[column.key] as string | number) : String(row[column.key]);
  return props.rows.toSorted((a, b) => sign * (+(value(a) > value(b)) - +(value(a) < value(b))));
});

function sortBy(column: TableColumn<Row>): void {
  order.value = { column, sign: direction(column) === 'ascending' ? -1 : 1 };
}

function direction(column: TableColumn<Row>): 'ascending' | 'descending' | undefined {
  if (order.value?.column.key !== column.key) return undefined;
  return order.value.sign === 1 ? 'ascending' : 'descending';
}

function text(cell: unknown): string {
  return typeof cell === 'number' ? cell.toLocaleString('en-US') : String(cell);
}
</script>

<template>
  <table :aria-label="label">
    <thead>
      <tr>
        <th
          v-for="column in columns"
          :key="column.title"
          :class="{ number: column.isNumber }"
          :aria-sort="direction(column)"
        >
          <button @click="sortBy(column)">{{ column.title }}</button>
        </th>
      </tr>
    </thead>
    <tbody class="mono">
      <tr
        v-for="(row, index) in sorted"
        :key="index"
        class="choice"
        tabindex="0"
        :title="text(row[columns[0].key])"
        :aria-selected="row === selected"
        @click="emit('pick', row)"
        @keydown.enter="emit('pick', row)"
      >
        <td v-for="column in columns" :key="column.title" :class="{ number: column.isNumber }">
          {{ text(row[column.key]) }}
        </td>
      </tr>
    </tbody>
  </table>
</template>

<style scoped>
table {
  width: 100%;
  border-spacing: 0;
  white-space: nowrap;
}

th,
td {
  padding: 0 5px;
}

td:first-child {
  max-width: 19ch;
  overflow: hidden;
  text-overflow: ellipsis;
}

th {
  border-bottom: 1px solid var(--line);
}

th:not(.number) {
  text-align: left;
}

button {
  padding: 0;
  border: 0;
  color: var(--muted);
  font-size: 11px;
  font-weight: normal;
}

[aria-sort='ascending'] button::after {
  content: ' ▲';
}

[aria-sort='descending'] button::after {
  content: ' ▼';
}
</style>
