<script setup lang="ts">
import {
  DockviewVue,
  type DockviewApi,
  type DockviewReadyEvent,
  type VueComponent,
} from 'dockview-vue';
import { arrange, PANE_COMPONENTS } from './layout.ts';
import NoticeBar from './NoticeBar.vue';
import PaneTab from './PaneTab.vue';
import TopBar from './TopBar.vue';

const THEME = { name: 'unspool', className: 'dockview-theme-unspool' };
const TAB = PaneTab as unknown as VueComponent;

let dock: DockviewApi | undefined;

function resetLayout(): void {
  if (dock) arrange(dock);
}

function onReady({ api }: DockviewReadyEvent): void {
  dock = api;
  resetLayout();
}
</script>

<template>
  <div class="pane">
    <TopBar @reset-layout="resetLayout" />
    <NoticeBar />
    <main>
      <DockviewVue
        class="dock"
        :theme="THEME"
        :components="PANE_COMPONENTS"
        :default-tab-component="TAB"
        :disable-floating-groups="true"
        @ready="onReady"
      />
    </main>
  </div>
</template>

<style scoped>
main {
  flex: 1;
  min-height: 0;
}

main > :deep(*) {
  height: 100%;
}
</style>
