<script setup lang="ts">
import { computed } from 'vue';
import { useHistory } from '../stores/history.ts';
import CaptureFacts from './CaptureFacts.vue';
import { spellKey } from './commands/command.ts';
import MenuBar from './commands/MenuBar.vue';
import { layoutCommands } from './commands/menus.ts';
import TaskProgress from './TaskProgress.vue';

const history = useHistory();
const layouts = computed(layoutCommands);
</script>

<template>
  <header class="bar">
    <MenuBar />
    <div class="joined">
      <button
        aria-label="Back"
        title="Back (Alt+←)"
        :disabled="!history.canGoBack"
        @click="history.go(-1)"
      >
        ←
      </button>
      <button
        aria-label="Forward"
        title="Forward (Alt+→)"
        :disabled="!history.canGoForward"
        @click="history.go(1)"
      >
        →
      </button>
    </div>
    <CaptureFacts />
    <TaskProgress />
    <div class="joined" role="group" aria-label="Layout">
      <button
        v-for="{ title, button, keys, isChosen, run } in layouts"
        :key="title"
        :aria-pressed="isChosen"
        :title="`${title} (${spellKey(keys?.[0])})`"
        @click="run"
      >
        {{ button }}
      </button>
    </div>
  </header>
</template>

<style scoped>
header {
  min-height: 32px;
  padding-left: 4px;
  background: var(--chrome);
}

.joined {
  display: flex;
}

.joined > :not(:first-child) {
  margin-left: -1px;
  border-end-start-radius: 0;
  border-start-start-radius: 0;
}

.joined > :not(:last-child) {
  border-end-end-radius: 0;
  border-start-end-radius: 0;
}

[aria-pressed='true'] {
  position: relative;
  border-color: var(--accent);
  background: var(--selected);
  box-shadow: inset 0 -2px var(--accent);
}
</style>
