import type { IDockviewPanelProps, VueComponent } from 'dockview-vue';
import { defineComponent, h, onUnmounted, provide, ref, type Component } from 'vue';
import { IS_AIMED_AT, IS_SHOWN } from '../../engine/use-query.ts';
import type { PaneId } from '../../layout/ready-layouts.ts';
import CallTreePane from '../../panes/call-tree/CallTreePane.vue';
import ChangeGraphPane from '../../panes/changes/ChangeGraphPane.vue';
import ChangeListPane from '../../panes/changes/ChangeListPane.vue';
import ChecksPane from '../../panes/checks/ChecksPane.vue';
import CostPane from '../../panes/cost/CostPane.vue';
import CulpritsPane from '../../panes/culprits/CulpritsPane.vue';
import DecisionPane from '../../panes/decision/DecisionPane.vue';
import DeltasPane from '../../panes/deltas/DeltasPane.vue';
import DisassemblyPane from '../../panes/disassembly/DisassemblyPane.vue';
import FlamePane from '../../panes/flame/FlamePane.vue';
import FramePointersPane from '../../panes/frame-pointers/FramePointersPane.vue';
import FramePane from '../../panes/frame/FramePane.vue';
import FunctionsPane from '../../panes/functions/FunctionsPane.vue';
import GraphsPane from '../../panes/graphs/GraphsPane.vue';
import HealthPane from '../../panes/health/HealthPane.vue';
import HexPane from '../../panes/hex/HexPane.vue';
import MemoryPane from '../../panes/memory/MemoryPane.vue';
import ModulesPane from '../../panes/modules/ModulesPane.vue';
import NamesPane from '../../panes/names/NamesPane.vue';
import OutputPane from '../../panes/output/OutputPane.vue';
import ProcessesPane from '../../panes/processes/ProcessesPane.vue';
import RecordPane from '../../panes/record/RecordPane.vue';
import SamplesPane from '../../panes/samples/SamplesPane.vue';
import SectionsPane from '../../panes/sections/SectionsPane.vue';
import SideBySidePane from '../../panes/side-by-side/SideBySidePane.vue';
import SourcePane from '../../panes/source/SourcePane.vue';
import StacksPane from '../../panes/stacks/StacksPane.vue';
import StartPane from '../../panes/start/StartPane.vue';
import ThreadsPane from '../../panes/threads/ThreadsPane.vue';
import TimelinePane from '../../panes/timeline/TimelinePane.vue';
import VerifyPane from '../../panes/verify/VerifyPane.vue';

const PANES: Record<PaneId, Component> = {
  start: StartPane,
  processes: ProcessesPane,
  modules: ModulesPane,
  timeline: TimelinePane,
  flame: FlamePane,
  tree: CallTreePane,
  top: FunctionsPane,
  samples: SamplesPane,
  stacks: StacksPane,
  decision: DecisionPane,
  memory: MemoryPane,
  deltas: DeltasPane,
  sections: SectionsPane,
  disassembly: DisassemblyPane,
  hex: HexPane,
  record: RecordPane,
  frame: FramePane,
  checks: ChecksPane,
  functions: FramePointersPane,
  cost: CostPane,
  compare: SideBySidePane,
  culprits: CulpritsPane,
  graphs: GraphsPane,
  changes: ChangeGraphPane,
  changed: ChangeListPane,
  health: HealthPane,
  source: SourcePane,
  names: NamesPane,
  verify: VerifyPane,
  output: OutputPane,
  threads: ThreadsPane,
};

/** Takes dockview's parameters, which no pane wants, and tells its queries whether it is shown. */
function framed(pane: Component): Component {
  return defineComponent(
    ({ params: { api } }: { params: IDockviewPanelProps }) => {
      const isShown = ref(api.isVisible);
      const listener = api.onDidVisibilityChange(({ isVisible }) => (isShown.value = isVisible));
      onUnmounted(() => listener.dispose());
      provide(IS_SHOWN, isShown);
      provide(IS_AIMED_AT, ref(false));
      return () => h(pane);
    },
    { props: ['params'] },
  );
}

export const PANE_COMPONENTS = Object.fromEntries(
  Object.entries(PANES).map(([id, pane]) => [id, framed(pane) as VueComponent]),
);
