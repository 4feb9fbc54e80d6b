<script setup lang="ts">
import { computed, ref } from 'vue';
import type { Responses } from '../../../electron/contract/contract.ts';
import ProfileState from '../../components/ProfileState.vue';
import { VERDICT_LOOKS } from '../../components/verdict-looks.ts';
import VirtualRows from '../../components/VirtualRows.vue';
import { useQuery } from '../../engine/use-query.ts';
import { useSelection } from '../../stores/selection.ts';
import { useView } from '../../stores/view.ts';
import { useWorkbench } from '../../stores/workbench.ts';

type Group = Responses['listThreads']['groups'][number];

interface Row {
  kind: 'heading' | 'wait' | 'frame';
  text: string;
  group: Group;
  depth: number;
  frame?: Group['frames'][number];
}

const [workbench, view, selection] = [useWorkbench(), useView(), useSelection()];
const cursor = ref<number | null>(null);
const { data, error, retry } = useQuery(
  'listThreads',
  () => (workbench.capture?.isSnapshot ? view.whole : null),
  () => workbench.revision,
);

function rowsOf(group: Group): Row[] {
  const depth = 0;
  return [
    { kind: 'heading', text: group.heading, group, depth },
    ...group.waits.map((text): Row => ({ kind: 'wait', text, group, depth })),
    ...group.frames.map((frame): Row => ({
      kind: 'frame',
      text: frame.function + (frame.mark ?? ''),
      group,
      frame,
      depth: frame.depth,
    })),
  ];
}

const rows = computed(() => data.value?.groups.flatMap(rowsOf) ?? []);

function pick(index: number): void {
  const { group, depth } = rows.value[(cursor.value = index)];
  selection.pickExample(group.sample, depth);
}
</script>

<template>
  <section class="pane threads">
    <p v-if="!workbench.capture?.isSnapshot" class="hint">
      Pick a process and press Snapshot, or open a core, to see where each of its threads is.
    </p>
    <ProfileState v-else-if="!data" :error="error" is-waiting @retry="retry" />
    <template v-else>
      <div
        v-for="waits in data.deadlocks"
        :key="waits[0]"
        class="callout deadlock"
        data-test="deadlock"
      >
        <strong class="bad">Deadlock</strong>
        <span v-for="wait in waits" :key="wait">{{ wait }}</span>
      </div>
      <p v-if="data.isUnjudged" class="callout warn">
        This core does not say which system calls its threads were in, so deadlocks could not be
        judged.
      </p>
      <VirtualRows
        v-slot="{ index }"
        label="Thread stacks"
        :count="rows.length"
        :selected="cursor"
        @pick="pick"
      >
        <strong v-if="rows[index].kind === 'heading'" class="whole" :title="rows[index].text">
          {{ VERDICT_LOOKS[rows[index].group.verdict].mark }} {{ rows[index].text }}
          <span v-if="rows[index].group.verdict !== 'proven'" class="muted"
            >({{ rows[index].group.verdict }})</span
          >
        </strong>
        <span v-else-if="rows[index].kind === 'wait'" class="whole within">{{
          rows[index].text
        }}</span>
        <template v-else>
          <span class="within" :title="rows[index].text">
            {{ rows[index].text }}
            <span v-if="rows[index].frame?.inlined" class="muted">inlined</span>
          </span>
          <span class="muted">{{ rows[index].frame?.module }}</span>
          <span class="muted" :title="rows[index].frame?.file ?? ''">
            {{
              rows[index].frame?.file &&
              `${rows[index].frame?.file?.split('/').at(-1)}:${rows[index].frame?.line}`
            }}
          </span>
        </template>
      </VirtualRows>
    </template>
  </section>
</template>

<style scoped>
.threads {
  --columns: minmax(0, 3fr) minmax(0, 1fr) minmax(0, 1fr);
}

.deadlock {
  display: flex;
  flex: none;
  flex-direction: column;
  align-items: start;
  gap: 1px;
  max-height: 30%;
  overflow: auto;
}

.whole {
  grid-column: 1 / -1;
}

.within {
  padding-left: 20px;
}
</style>
