<script setup lang="ts">
import { DockviewVue, type VueComponent } from 'dockview-vue';
import { useFiles } from '../stores/files.ts';
import { useLayout } from '../stores/layout.ts';
import { useSettings } from '../stores/settings.ts';
import { useWorkbench } from '../stores/workbench.ts';
import ContextMenu from './commands/ContextMenu.vue';
import { useShortcuts } from './commands/use-shortcuts.ts';
import DialogHost from './dialogs/DialogHost.vue';
import RightsDialog from './dialogs/RightsDialog.vue';
import { PANE_COMPONENTS } from './layout/pane-components.ts';
import PaneTab from './layout/PaneTab.vue';
import NoticeBar from './NoticeBar.vue';
import TopBar from './TopBar.vue';
import { useFileDrop } from './use-file-drop.ts';
import ViewBar from './view-bar/ViewBar.vue';

const THEME = { name: 'unspool', className: 'dockview-theme-unspool' };
const TAB = PaneTab as unknown as VueComponent;
const LAYOUTS_OF_COSTS = ['profile', 'imported', 'snapshot', 'compare', 'changes'];

const [workbench, settings, layout] = [useWorkbench(), useSettings(), useLayout()];
const isDropping = useFileDrop(useFiles().openDropped);
useShortcuts();
</script>

<template>
  <div class="pane">
    <TopBar />
    <ViewBar v-if="workbench.capture && LAYOUTS_OF_COSTS.includes(layout.name)" />
    <NoticeBar />
    <main>
      <DockviewVue
        v-if="workbench.isKnown && settings.isLoaded"
        :theme="THEME"
        :components="PANE_COMPONENTS"
        :default-tab-component="TAB"
        :disable-floating-groups="true"
        @ready="layout.attach($event.api)"
      />
    </main>
    <ContextMenu />
    <DialogHost />
    <RightsDialog />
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
  pointer-events: none;
}

main {
  flex: 1;
  min-height: 0;
}

main > :deep(*) {
  height: 100%;
}
</style>
