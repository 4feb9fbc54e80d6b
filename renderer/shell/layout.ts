import type { AddPanelPositionOptions, DockviewApi, VueComponent } from 'dockview-vue';
import { defineComponent, h } from 'vue';
import CallTreePane from '../panes/call-tree/CallTreePane.vue';
import ChecksPane from '../panes/checks/ChecksPane.vue';
import CostPane from '../panes/cost/CostPane.vue';
import CulpritsPane from '../panes/culprits/CulpritsPane.vue';
import DecisionPane from '../panes/decision/DecisionPane.vue';
import DeltasPane from '../panes/deltas/DeltasPane.vue';
import DisassemblyPane from '../panes/disassembly/DisassemblyPane.vue';
import FlamePane from '../panes/flame/FlamePane.vue';
import FramePointersPane from '../panes/frame-pointers/FramePointersPane.vue';
import FramePane from '../panes/frame/FramePane.vue';
import FunctionsPane from '../panes/functions/FunctionsPane.vue';
import GraphsPane from '../panes/graphs/GraphsPane.vue';
import HealthPane from '../panes/health/HealthPane.vue';
import HexPane from '../panes/hex/HexPane.vue';
import MemoryPane from '../panes/memory/MemoryPane.vue';
import ModulesPane from '../panes/modules/ModulesPane.vue';
import NamesPane from '../panes/names/NamesPane.vue';
import ProcessesPane from '../panes/processes/ProcessesPane.vue';
import RecordPane from '../panes/record/RecordPane.vue';
import SamplesPane from '../panes/samples/SamplesPane.vue';
import SectionsPane from '../panes/sections/SectionsPane.vue';
import SideBySidePane from '../panes/side-by-side/SideBySidePane.vue';
import SourcePane from '../panes/source/SourcePane.vue';
import StacksPane from '../panes/stacks/StacksPane.vue';
import VerifyPane from '../panes/verify/VerifyPane.vue';

const PANES = {
  processes: ['Processes', ProcessesPane],
  modules: ['Modules', ModulesPane],
  flame: ['Flame graph', FlamePane],
  tree: ['Call tree', CallTreePane],
  top: ['Functions', FunctionsPane],
  samples: ['Samples', SamplesPane],
  stacks: ['Stacks', StacksPane],
  decision: ['Decision', DecisionPane],
  memory: ['Stack memory', MemoryPane],
  deltas: ['Stack deltas', DeltasPane],
  sections: ['Sections', SectionsPane],
  disassembly: ['Disassembly', DisassemblyPane],
  hex: ['Hex', HexPane],
  record: ['Record', RecordPane],
  frame: ['Frame', FramePane],
  checks: ['Checks', ChecksPane],
  functions: ['Frame pointers', FramePointersPane],
  cost: ['Cost', CostPane],
  compare: ['Side by side', SideBySidePane],
  culprits: ['Culprits', CulpritsPane],
  graphs: ['Both graphs', GraphsPane],
  health: ['Health', HealthPane],
  source: ['Source', SourcePane],
  names: ['Names', NamesPane],
  verify: ['Verify', VerifyPane],
} as const;

type PaneId = keyof typeof PANES;
type Direction = 'left' | 'right' | 'below' | 'within';

export const PANE_COMPONENTS = Object.fromEntries(
  Object.entries(PANES).map(([id, [, component]]) => [
    id,
    // Dockview passes parameters that no pane wants.
    defineComponent({ inheritAttrs: false, render: () => h(component) }) as VueComponent,
  ]),
);

interface Layout {
  /** Each pane is placed relative to one before it. */
  panes: [pane: PaneId, direction?: Direction, reference?: PaneId][];
  /** As shares of the window. */
  widths: Partial<Record<PaneId, number>>;
  heights: Partial<Record<PaneId, number>>;
}

const PROFILE_LAYOUT: Layout = {
  panes: [
    ['flame'],
    ['tree', 'within', 'flame'],
    ['top', 'within', 'flame'],
    ['processes', 'left', 'flame'],
    ['stacks', 'right', 'flame'],
    ['modules', 'below', 'processes'],
    ['samples', 'below', 'flame'],
    ['health', 'within', 'samples'],
    ['deltas', 'below', 'samples'],
    ['sections', 'within', 'deltas'],
    ['record', 'within', 'deltas'],
    ['disassembly', 'right', 'deltas'],
    ['source', 'within', 'disassembly'],
    ['frame', 'within', 'disassembly'],
    ['decision', 'below', 'stacks'],
    ['names', 'within', 'decision'],
    ['memory', 'below', 'decision'],
  ],
  widths: { processes: 0.15, stacks: 0.32, deltas: 0.24 },
  heights: { processes: 0.62, flame: 0.41, samples: 0.21, stacks: 0.41, decision: 0.36 },
};

const INSPECT_LAYOUT: Layout = {
  panes: [
    ['deltas'],
    ['modules', 'left', 'deltas'],
    ['record', 'right', 'deltas'],
    ['sections', 'below', 'modules'],
    ['disassembly', 'below', 'deltas'],
    ['compare', 'within', 'disassembly'],
    ['hex', 'within', 'disassembly'],
    ['frame', 'below', 'record'],
    ['checks', 'below', 'frame'],
    ['functions', 'within', 'checks'],
    ['cost', 'within', 'checks'],
    ['verify', 'within', 'checks'],
  ],
  widths: { modules: 0.26, record: 0.3 },
  heights: { modules: 0.14, deltas: 0.46, record: 0.36, frame: 0.26 },
};

const COMPARE_LAYOUT: Layout = {
  panes: [
    ['graphs'],
    ['stacks', 'right', 'graphs'],
    ['culprits', 'below', 'graphs'],
    ['health', 'right', 'culprits'],
    ['decision', 'below', 'stacks'],
    ['disassembly', 'below', 'decision'],
    ['source', 'within', 'disassembly'],
  ],
  widths: { stacks: 0.32, health: 0.2 },
  heights: { graphs: 0.5, stacks: 0.38, decision: 0.32 },
};

/** For stacks that another tool unwound, which have no samples to inspect. */
const IMPORTED_LAYOUT: Layout = {
  panes: [
    ['flame'],
    ['tree', 'within', 'flame'],
    ['top', 'within', 'flame'],
    ['processes', 'left', 'flame'],
    ['modules', 'below', 'processes'],
    ['source', 'below', 'flame'],
    ['disassembly', 'within', 'source'],
    ['names', 'right', 'source'],
  ],
  widths: { processes: 0.17, names: 0.33 },
  heights: { processes: 0.45, flame: 0.5 },
};

const LAYOUTS = {
  profile: PROFILE_LAYOUT,
  imported: IMPORTED_LAYOUT,
  compare: COMPARE_LAYOUT,
  inspect: INSPECT_LAYOUT,
};

export type LayoutName = keyof typeof LAYOUTS;

export function arrange(api: DockviewApi, name: LayoutName): void {
  const { panes, widths, heights } = LAYOUTS[name];
  api.clear();
  for (const [id, direction, referencePanel] of panes) {
    const position = (direction && { direction, referencePanel }) as AddPanelPositionOptions;
    api.addPanel({
      id,
      component: id,
      title: PANES[id][0],
      position,
      inactive: direction === 'within',
    });
  }
  for (const [id, share] of Object.entries(widths)) {
    api.getPanel(id)?.group.api.setSize({ width: share * api.width });
  }
  for (const [id, share] of Object.entries(heights)) {
    api.getPanel(id)?.group.api.setSize({ height: share * api.height });
  }
}
