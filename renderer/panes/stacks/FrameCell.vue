<script setup lang="ts">
import { computed, useTemplateRef, watchPostEffect } from 'vue';
import { useSelection, type Side } from '../../stores/selection.ts';
import { shortName } from '../../text/short-name.ts';

const props = defineProps<{
  side: Side;
  depth: number | null;
  isDoubtful: boolean;
  absence: string;
}>();
const selection = useSelection();
const element = useTemplateRef<HTMLElement>('element');

const frame = computed(() =>
  props.depth === null ? undefined : selection.inspection?.[props.side].frames.at(props.depth),
);
const inlined = computed(
  () => frame.value?.symbolization.frames.slice(0, -1).map((each) => each.function) ?? [],
);
const isSelected = computed(() => selection.side === props.side && selection.depth === props.depth);

watchPostEffect(() => {
  if (isSelected.value && frame.value) element.value?.scrollIntoView({ block: 'nearest' });
});
</script>

<template>
  <div
    v-if="frame && depth !== null"
    ref="element"
    class="choice cell"
    role="gridcell"
    :data-side="side"
    :aria-selected="isSelected"
    :title="`${frame.name} in ${frame.module}`"
    @click="selection.pickFrame(side, depth)"
  >
    <span class="mono clip grow" :class="{ bad: isDoubtful }" data-test="frame-name">{{
      shortName(frame.name, 24)
    }}</span>
    <span
      v-if="inlined.length > 0"
      class="tag muted"
      :title="`Inlined here:\n${inlined.join('\n')}`"
      >+{{ inlined.length }}<span class="roomy"> inlined</span></span
    >
    <span v-if="frame.warning" class="tag warn" :title="frame.warning">no FP here</span>
    <span v-else-if="frame.guess" class="tag warn">{{
      frame.method === 'joined' ? 'joined' : 'guess'
    }}</span>
    <span
      v-else-if="side === 'tables' && frame.method"
      class="tag muted"
      :class="{ roomy: frame.method === 'eh_frame' || frame.runtime }"
      >{{ frame.runtime?.language ?? frame.method }}</span
    >
  </div>
  <div v-else class="cell bad" role="gridcell">{{ absence }}</div>
</template>

<style scoped>
.cell {
  display: flex;
  align-items: center;
  gap: 4px;
  min-width: 0;
  height: var(--row);
  padding: 0 8px;
  scroll-margin: 48px;
  container-type: inline-size;
}

/* Where the name needs the room, what is usual goes unsaid. */
@container (width < 230px) {
  .roomy {
    display: none;
  }
}
</style>
