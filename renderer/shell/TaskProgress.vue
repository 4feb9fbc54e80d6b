<script setup lang="ts">
/** One bar for each kind of work: several panes often wait for the same thing. */
import { computed } from 'vue';
import { useWorkbench } from '../stores/workbench.ts';

const workbench = useWorkbench();
const kinds = computed(() => {
  const { tasks } = workbench.status;
  return new Map(tasks.map(({ label }) => [label, tasks.filter((task) => task.label === label)]));
});
</script>

<template>
  <span v-for="[label, tasks] in kinds" :key="label" class="task">
    <label>{{ label }} <progress :value="tasks[0].progress" /></label>
    <button :title="`Cancels: ${label}`" @click="tasks.forEach(({ id }) => workbench.cancel(id))">
      Cancel
    </button>
  </span>
</template>

<style scoped>
.task {
  display: flex;
  gap: 4px;
}

progress {
  width: 64px;
}
</style>
