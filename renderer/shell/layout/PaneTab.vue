<script setup lang="ts">
/** A tab without a close button: panes move, but none can be lost. */
import type { IDockviewPanelHeaderProps } from 'dockview-vue';
import { useLayout } from '../../stores/layout.ts';

defineProps<{ params: IDockviewPanelHeaderProps }>();
const layout = useLayout();
</script>

<template>
  <span
    class="title"
    title="Drag to move. Double-click to maximize or restore."
    @dblclick="layout.toggleMaximized"
    >{{ params.api.title }}</span
  >
</template>

<style scoped>
.title {
  padding: 0 2px;
  line-height: 16px;
  white-space: nowrap;
}
</style>
