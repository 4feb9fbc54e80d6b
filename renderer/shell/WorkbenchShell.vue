<script setup lang="ts">
import {
  DockviewVue,
  type DockviewApi,
  type DockviewReadyEvent,
  type VueComponent,
} from 'dockview-vue';
import { ref, watch } from 'vue';
import { openDropped } from '../engine/client.ts';
import { useWorkbench } from '../stores/workbench.ts';
import { arrange, PANE_COMPONENTS, type LayoutName } from './layout.ts';
import NoticeBar from './NoticeBar.vue';
import PaneTab from './PaneTab.vue';
import TopBar from './TopBar.vue';
import { useFileDrop } from './use-file-drop.ts';

const THEME = { name: 'unspool', className: 'dockview-theme-unspool' };
const TAB = PaneTab as unknown as VueComponent;

const workbench = useWorkbench();
const layout = ref<LayoutName>('profile');
const isDropping = useFileDrop((file) => workbench.perform(() => openDropped(file)));
let dock: DockviewApi | undefined;

/** An imported profile has a layout of its own. */
function suited(name: LayoutName): LayoutName {
  if (name === 'inspect') return name;
  if (workbench.capture?.importedAs) return 'imported';
  return name === 'imported' ? 'profile' : name;
}

function show(name: LayoutName): void {
  layout.value = suited(name);
  if (dock) arrange(dock, layout.value);
}

function onReady({ api }: DockviewReadyEvent): void {
  dock = api;
  show(layout.value);
}

// What has just been opened decides the layout, and a capture wins over a binary.
watch(
  [() => workbench.capture?.inputId, () => workbench.status.files.length],
  ([capture], [previous]) => {
    const wanted = suited(
      capture === previous ? 'inspect' : layout.value === 'compare' ? 'compare' : 'profile',
    );
    if (wanted !== layout.value) show(wanted);
  },
);
</script>

<template>
  <div class="pane">
    <TopBar :layout="layout" @layout="show" />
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
    <div v-if="isDropping" class="drop">Drop a capture, a profile, a binary or a debug file</div>
  </div>
</template>

<style scoped>
.drop {
  position: fixed;
  z-index: 1000;
  display: grid;
  border: 2px dashed var(--accent);
  background: color-mix(in srgb, var(--page) 85%, transparent);
  font-size: 18px;
  inset: 8px;
  place-content: center;
}

main {
  flex: 1;
  min-height: 0;
}

main > :deep(*) {
  height: 100%;
}
</style>
