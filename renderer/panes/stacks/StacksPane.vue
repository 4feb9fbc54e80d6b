<script setup lang="ts">
import { computed } from 'vue';
import type { SampleInspection } from '../../../electron/contract/contract.ts';
import { VERDICT_LOOKS } from '../../components/verdict-looks.ts';
import { useSelection, type Side } from '../../stores/selection.ts';
import { useView } from '../../stores/view.ts';
import FrameCell from './FrameCell.vue';

const SIDES: Side[] = ['pointers', 'tables'];
const NOT_RECORDED = ['no-stack-copy', 'no-kernel-chain'];

const selection = useSelection();
const view = useView();
const alignment = computed(() => selection.inspection?.alignment);
const lastPointerRow = computed(
  () => alignment.value?.rows.findLastIndex(({ pointers }) => pointers !== null) ?? -1,
);

/** A frame that only the frame-pointer walk has, where the tables know better. */
function isInvented(index: number): boolean {
  const row = alignment.value?.rows[index];
  if (!row || row.pointers === null || alignment.value?.verdict !== 'diverge') return false;
  const { pointers, tables } = selection.inspection ?? {};
  return pointers?.frames[row.pointers].address !== tables?.frames[row.tables ?? -1]?.address;
}

/** A language's frame that is not on the stack, and so cannot be skipped. */
const isInside = (depth: number | null): boolean =>
  depth !== null && selection.inspection?.tables.frames[depth].runtime?.standsFor === null;

function endOf(inspection: SampleInspection, side: Side): { tone: string; text: string } {
  const { code, complete } = inspection[side].stop;
  const { outcome, reason } = inspection.judgement;
  if (!complete && outcome === 'agree')
    return { tone: 'good', text: '✓ Agrees, up to the start-up code' };
  if (reason === 'one-walk' && NOT_RECORDED.includes(code))
    return { tone: 'muted', text: `Not recorded: ${code}` };
  if (complete && side === 'pointers' && outcome === 'wrong')
    return { tone: 'bad', text: '✗ Wrong, though it reaches a root' };
  if (!complete && side === 'pointers' && reason === 'same-source')
    return { tone: 'muted', text: `Undecided: ${code}` };
  const verdict = inspection.verdicts[side];
  const { tone, mark } = VERDICT_LOOKS[verdict];
  return { tone, text: `${mark} ${verdict[0].toUpperCase()}${verdict.slice(1)}: ${code}` };
}

function onKey(event: KeyboardEvent): void {
  const { inspection, side } = selection;
  const depth = selection.depth ?? -1;
  const row = alignment.value?.rows.find((each) => each[side] === depth);
  const moves: Record<string, [Side, number | null | undefined] | undefined> = {
    ArrowUp: [side, depth - 1],
    ArrowDown: [side, depth + 1],
    ArrowLeft: ['pointers', row?.pointers],
    ArrowRight: ['tables', row?.tables],
  };
  const [nextSide, nextDepth] = moves[event.key] ?? [];
  if (nextSide === undefined || event.altKey) return;
  event.preventDefault();
  if (typeof nextDepth === 'number' && inspection?.[nextSide].frames[nextDepth]) {
    selection.pickFrame(nextSide, nextDepth);
  }
}
</script>

<template>
  <section class="pane">
    <p v-if="selection.inspectionError" class="hint bad">{{ selection.inspectionError }}</p>
    <p v-else-if="view.isImported" class="hint">
      Another tool unwound these stacks, and kept nothing to replay. Record a capture to see why
      each is what it is.
    </p>
    <p v-else-if="!selection.inspection || !alignment" class="hint">
      Pick a box or a sample to see its frame-pointer and DWARF stacks side by side.
    </p>
    <template v-else>
      <div class="bar pair">
        <select v-model="selection.pointers" aria-label="Frame-pointer walk">
          <option value="fp">Frame pointers</option>
          <option value="kernel-fp" :disabled="!view.hasKernelChains">
            Frame pointers, by the kernel
          </option>
        </select>
        <select v-model="selection.tables" aria-label="Table walk">
          <option value="auto">DWARF, then guesses</option>
          <option value="dwarf">DWARF only</option>
        </select>
      </div>
      <div class="scroll" role="grid" tabindex="0" aria-label="Aligned stacks" @keydown="onKey">
        <details
          v-if="selection.inspection.tables.kernelFrames.length > 0"
          class="muted"
          :open="selection.depth === null"
        >
          <summary>{{ selection.inspection.tables.kernelFrames.length }} kernel frames</summary>
          <div
            v-for="(frame, index) in selection.inspection.tables.kernelFrames"
            :key="index"
            class="mono clip"
          >
            {{ frame.name }}
          </div>
        </details>
        <template v-for="(row, index) in alignment.rows" :key="index">
          <div v-if="index === alignment.divergence" class="divergence bad" data-test="divergence">
            ▼ First divergence
          </div>
          <div class="pair" role="row">
            <FrameCell
              side="pointers"
              :depth="row.pointers"
              :is-doubtful="isInvented(index)"
              :absence="index < lastPointerRow && !isInside(row.tables) ? 'skipped' : ''"
            />
            <FrameCell side="tables" :depth="row.tables" :is-doubtful="false" absence="" />
          </div>
        </template>
      </div>
      <p v-if="alignment.verdict === 'undecided'" class="undecided muted" data-test="undecided">
        Undecided ({{ selection.inspection.judgement.reason }}):
        {{ selection.inspection.judgement.message }}
      </p>
      <div class="pair stops">
        <div
          v-for="side in SIDES"
          :key="side"
          class="choice"
          :class="endOf(selection.inspection, side).tone"
          :data-test="`${side}-stop`"
          :title="selection.inspection[side].stop.message"
          @click="selection.pickFrame(side, selection.inspection[side].frames.length - 1)"
        >
          {{ endOf(selection.inspection, side).text }}
        </div>
      </div>
    </template>
  </section>
</template>

<style scoped>
.pair {
  display: grid;
  grid-template-columns: minmax(0, 1fr) minmax(0, 1fr);
}

[role='row'] > :first-child,
.stops > :first-child {
  border-right: 1px solid var(--line);
}

.divergence {
  padding: 0 8px;
  border-top: 1px solid currentColor;
  background: var(--bad-fill);
  font-size: 11px;
}

details {
  padding: 2px 8px;
  border-bottom: 1px solid var(--line);
}

.undecided {
  margin: 0;
  padding: 3px 8px;
  border-top: 1px solid var(--line);
}

.stops {
  border-top: 1px solid var(--line);
}

.stops > * {
  padding: 3px 8px;
}
</style>
