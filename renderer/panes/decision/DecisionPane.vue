<script setup lang="ts">
import { computed } from 'vue';
import { wallSentence } from '../../../electron/contract/contract.ts';
import GlossaryTerm from '../../components/GlossaryTerm.vue';
import GlossedText from '../../components/GlossedText.vue';
import { useSelection } from '../../stores/selection.ts';
import { shortName } from '../../text/short-name.ts';
import CopyReport from './CopyReport.vue';
import RuntimeReads from './RuntimeReads.vue';
import StepRows from './StepRows.vue';

const selection = useSelection();
const frame = computed(() => selection.frame);
const caller = computed(
  () => frame.value && selection.walk?.frames[selection.walk.frames.indexOf(frame.value) + 1],
);
const wall = computed(() => selection.walk?.sample.wall);
const gap = computed(() => selection.walk?.gap);
const stop = computed(() => (caller.value ? undefined : selection.walk?.stop));
</script>

<template>
  <section class="pane">
    <p v-if="!selection.walk" class="hint">Click a frame to see how its caller was found.</p>
    <p v-else-if="selection.depth === null" class="hint">
      The kernel unwound its own frames. Click a user frame to see how its caller was found.
    </p>
    <div v-else class="scroll padded">
      <p v-if="wall" :class="wall.isBorrowed ? 'warn' : 'muted'">{{ wallSentence(wall) }}</p>
      <p v-if="gap" class="callout warn" data-test="gap">
        {{ gap.language }}'s frames are not all here ({{ gap.code }}). {{ gap.message }}
      </p>
      <template v-if="frame">
        <div class="title">
          <strong class="mono clip" :title="frame.name">{{ shortName(frame.name, 24) }}</strong>
          <span class="tag" :class="{ warn: frame.guess }"
            >{{ frame.method ?? 'no rule' }}{{ frame.guess ? ', a guess' : '' }}</span
          >
          <span class="muted grow number clip" data-test="decided-frame"
            >sample {{ selection.walk.sample.index }}, frame {{ selection.depth }}</span
          >
          <CopyReport />
        </div>
        <RuntimeReads v-if="frame.runtime" :runtime="frame.runtime" />
        <p v-if="frame.runtime?.standsFor">
          <span class="mono">{{ frame.address }}</span> is in
          <span class="mono">{{ shortName(frame.runtime.standsFor) }}</span>.
          <GlossedText :text="frame.decision" />
        </p>
        <p v-else-if="!frame.runtime">
          <span class="mono">{{ frame.address }}</span> is
          <span v-if="frame.elfAddress !== frame.address" class="mono">{{ frame.elfAddress }}</span>
          in <span :title="frame.path">{{ frame.module }}</span><template
            v-if="frame.lookupAddress !== frame.elfAddress"
            >, a return address, so it is looked up a byte back</template
          >.
          <GlossedText :text="frame.decision" />
        </p>
        <p v-if="frame.warning" class="callout warn">{{ frame.warning }}</p>
      </template>
      <p v-if="stop" class="callout" :class="stop.complete ? 'good' : 'bad'">
        <GlossedText :text="`${stop.message} ${stop.remedy ?? ''}`" />
      </p>
      <template v-if="frame">
        <div v-if="frame.row" class="row mono" data-test="row-used">
          <span>{{ frame.row.start }}..{{ frame.row.end }}</span>
          <span><GlossaryTerm term="cfa" /> {{ frame.row.cfa }}</span>
          <span><GlossaryTerm term="ra" /> {{ frame.row.ra }}</span>
          <span><GlossaryTerm term="fp" /> {{ frame.row.fp }}</span>
        </div>
        <StepRows :steps="frame.steps" />
        <p v-if="caller">
          So the caller is
          <strong class="mono" :title="caller.name">{{ shortName(caller.name) }}</strong>.
        </p>
        <p v-if="frame.row?.record" class="muted">
          The row is from the record at offset {{ frame.row.record.offset }} of
          {{ frame.row.source }} in {{ frame.row.record.file }}.
        </p>
        <h3 v-if="Object.keys(frame.registers).length > 0">Registers known in this frame</h3>
        <dl class="mono">
          <div v-for="(value, name) in frame.registers" :key="name">
            <dt class="muted">{{ name }}</dt>
            <dd>{{ value }}</dd>
          </div>
        </dl>
      </template>
    </div>
  </section>
</template>

<style scoped>
.title {
  display: flex;
  align-items: center;
  gap: 8px;
}

p:not(.hint) {
  margin: 4px 0;
  overflow-wrap: anywhere;
}

.row {
  display: flex;
  flex-wrap: wrap;
  column-gap: 16px;
  margin: 5px 0;
  padding: 0 6px;
  border-radius: 3px;
  background: var(--selected);
}

dl {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(24ch, 1fr));
  margin: 0;
  line-height: 17px;
}

dl div {
  display: flex;
}

dt {
  width: 4ch;
}

dd {
  margin: 0;
}
</style>
