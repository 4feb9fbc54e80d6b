<script setup lang="ts">
import { computed, ref, watch } from 'vue';
import { useWorkbench } from '../stores/workbench.ts';

const workbench = useWorkbench();
const dismissed = ref(new Set<string>());
const warnings = computed(() =>
  (workbench.capture?.warnings ?? []).filter((warning) => !dismissed.value.has(warning)),
);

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
    <div v-for="warning in warnings" :key="warning" class="callout warn">
      <span class="grow">{{ warning }}</span>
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
