<script setup lang="ts">
/** A tab without a close button: panes move, but none can be lost. */
import type { IDockviewPanelHeaderProps } from 'dockview-vue';

defineProps<{ params: IDockviewPanelHeaderProps }>();
</script>

<template>
  <span class="title">{{ params.api.title }}</span>
</template>

<style scoped>
.title {
  padding: 0 2px;
  line-height: 16px;
  white-space: nowrap;
}
</style>
