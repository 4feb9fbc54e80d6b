<script setup lang="ts">
import { useDialogs } from '../../stores/dialogs.ts';
import MenuList from './MenuList.vue';
import { transformCommands } from './transforms.ts';

const dialogs = useDialogs();
</script>

<template>
  <MenuList
    v-if="dialogs.contextMenu"
    class="context"
    label="Transforms"
    :groups="[transformCommands()]"
    :style="{ '--x': `${dialogs.contextMenu.x}px`, '--y': `${dialogs.contextMenu.y}px` }"
    @close="dialogs.contextMenu = null"
  />
</template>

<style scoped>
/* At the pointer, but moved back by as much as would leave the window. */
.context {
  position: fixed;
  top: var(--y);
  left: var(--x);
  translate: min(0px, 100vw - var(--x) - 100%) min(0px, 100vh - var(--y) - 100%);
}
</style>
